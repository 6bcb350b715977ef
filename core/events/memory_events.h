#pragma once

#include "core/base/ids.h"
#include "core/events/fields.h"
#include "core/wire/records.h"

#include <optional>
#include <string>

/// Events about memory: spaces hold segments, and segments hold blocks.
namespace loaderscope {

enum class SpaceKind : std::uint8_t {
    Host = LS_SPACE_HOST,
    Pinned = LS_SPACE_PINNED,
    Gpu = LS_SPACE_GPU,
    Shared = LS_SPACE_SHARED
};

enum class AllocatorFamily : std::uint8_t {
    Unknown = LS_FAMILY_UNKNOWN,
    Malloc = LS_FAMILY_MALLOC,
    New = LS_FAMILY_NEW,
    NewArray = LS_FAMILY_NEW_ARRAY,
    Tensor = LS_FAMILY_TENSOR,
    AlignedNew = LS_FAMILY_ALIGNED_NEW,
    Mapping = LS_FAMILY_MAPPING,
};

namespace event {

struct SpaceDeclared {
    static constexpr auto recordKind = LS_SPACE_DECLARED;
    SpaceId space{};
    SpaceKind kind = SpaceKind::Host;
    std::string name;  ///< "Host", "Pinned", "Simulated GPU", "GPU 0"
    std::optional<std::uint64_t> capacityBytes;
    bool simulated = false;
    std::string uuid;  ///< A real GPU's, as NVML spells it.
    LOADERSCOPE_FIELDS(space, kind, name, capacityBytes, simulated, uuid)
};

struct SegmentMapped {
    static constexpr auto recordKind = LS_SEGMENT_MAPPED;
    SegmentId segment{};
    SpaceId space{};
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    std::uint64_t stream = 0;
    std::string pool;  ///< "small", "large", or empty.
    LOADERSCOPE_FIELDS(segment, space, address, bytes, stream, pool)
};

struct SegmentUnmapped {
    static constexpr auto recordKind = LS_SEGMENT_UNMAPPED;
    SegmentId segment{};
    LOADERSCOPE_FIELDS(segment)
};

struct Allocated {
    static constexpr auto recordKind = LS_ALLOCATED;
    NodeId block{};
    SpaceId space{};
    SegmentId segment{};  ///< None where the allocator's segments are not seen, as with malloc.
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;  ///< After rounding.
    std::uint64_t requestedBytes = 0;
    std::uint64_t stream = 0;
    AllocatorFamily family = AllocatorFamily::Unknown;
    BatchId batch{};  ///< What the thread was working on, like `sample`.
    std::optional<std::uint64_t> sample;
    LOADERSCOPE_FIELDS(block, space, segment, address, bytes, requestedBytes, stream, family, batch, sample)
};

/// A block's second Freed is a double free.
struct Freed {
    static constexpr auto recordKind = LS_FREED;
    NodeId block{};
    NodeId by{};  ///< The object responsible, where known.
    AllocatorFamily family = AllocatorFamily::Unknown;
    std::uint64_t offsetBytes = 0;  ///< Of the pointer that was released, which ought to be the block's first byte.
    LOADERSCOPE_FIELDS(block, by, family, offsetBytes)
};

/// A read or write that was caught because its block is freed or too short. Sound accesses are not recorded.
struct AccessRefused {
    static constexpr auto recordKind = LS_ACCESS_REFUSED;
    NodeId block{};
    NodeId by{};
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    bool isWrite = false;
    LOADERSCOPE_FIELDS(block, by, address, bytes, isWrite)
};

struct Copied {
    static constexpr auto recordKind = LS_COPIED;
    NodeId from{};
    NodeId to{};
    std::uint64_t bytes = 0;
    std::uint64_t stream = 0;
    BatchId batch{};
    LOADERSCOPE_FIELDS(from, to, bytes, stream, batch)
};

/// A request that failed even after the allocator gave back its cache.
struct OutOfMemory {
    static constexpr auto recordKind = LS_OUT_OF_MEMORY;
    SpaceId space{};
    std::uint64_t requestedBytes = 0;
    std::optional<std::uint64_t> deviceFreeBytes;
    BatchId batch{};
    LOADERSCOPE_FIELDS(space, requestedBytes, deviceFreeBytes, batch)
};

}  // namespace event
}  // namespace loaderscope
