#pragma once

#include "core/trace/events/declaration.h"

/// Events about memory: spaces hold segments, and segments hold blocks.
namespace loaderscope::inline trace {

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
    static constexpr EventDeclaration declaration{.number = 32, .retention = Retention::Always};
    SpaceId space{};
    SpaceKind kind = SpaceKind::Host;
    std::string name;  ///< "Host", "Pinned", "Simulated GPU", "GPU 0"
    std::optional<std::uint64_t> capacityBytes;
    bool simulated = false;
    std::string uuid;               ///< A real GPU's, as NVML spells it.
    std::string allocatorSettings;  ///< As in PYTORCH_ALLOC_CONF.
    bool isUncached = false;        ///< Each block comes straight from the driver, as with cudaMalloc.
    /// Blocks' streams and requested sizes were not seen. Their events give stream 0 and the size after rounding.
    bool lacksRequests = false;
    bool lacksPools = false;  ///< Private pools were not told from the default one.
    LOADERSCOPE_FIELDS(space, kind, name, capacityBytes, simulated, uuid, allocatorSettings, isUncached, lacksRequests,
                       lacksPools)
};

struct SegmentMapped {
    static constexpr EventDeclaration declaration{33};
    SegmentId segment{};
    SpaceId space{};
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    std::uint64_t stream = 0;
    std::string pool;               ///< "small", "large", or empty.
    bool expandable = false;        ///< A run of mapped pages, which can grow, shrink and join another.
    std::uint64_t privatePool = 0;  ///< PyTorch's pair of numbers, the first in the upper half; 0 is the default pool.
    bool preexisting = false;       ///< It was found, having been mapped at some earlier time.
    LOADERSCOPE_FIELDS(segment, space, address, bytes, stream, pool, expandable, privatePool, preexisting)
};

struct SegmentUnmapped {
    static constexpr EventDeclaration declaration{.number = 34, .sentence = "A free segment is given back"};
    SegmentId segment{};
    LOADERSCOPE_FIELDS(segment)
};

struct Allocated {
    static constexpr EventDeclaration declaration{.number = 35,
                                                  .proves = Evidence::Allocations | Evidence::CheckedMemory |
                                                            Evidence::Aliases,
                                                  .seenBy = SeenBy::MemoryRules};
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
    bool preexisting = false;  ///< It was found, having been allocated at some earlier time.
    LOADERSCOPE_FIELDS(block, space, segment, address, bytes, requestedBytes, stream, family, batch, sample,
                       preexisting)
};

/// A block's second Freed is a double free.
struct Freed {
    static constexpr EventDeclaration declaration{.number = 36, .seenBy = SeenBy::MemoryRules};
    NodeId block{};
    NodeId by{};  ///< The object responsible, where known.
    AllocatorFamily family = AllocatorFamily::Unknown;
    std::uint64_t offsetBytes = 0;  ///< Of the pointer that was released, which ought to be the block's first byte.
    LOADERSCOPE_FIELDS(block, by, family, offsetBytes)
};

/// A read or write that was caught because its block is freed or too short. Sound accesses are not recorded.
struct AccessRefused {
    static constexpr EventDeclaration declaration{37};
    NodeId block{};
    NodeId by{};
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    bool isWrite = false;
    LOADERSCOPE_FIELDS(block, by, address, bytes, isWrite)
};

struct Copied {
    static constexpr EventDeclaration declaration{38};
    NodeId from{};
    NodeId to{};
    std::uint64_t bytes = 0;
    std::uint64_t stream = 0;
    BatchId batch{};
    LOADERSCOPE_FIELDS(from, to, bytes, stream, batch)
};

/// A request that failed even after the allocator gave back its cache.
struct OutOfMemory {
    static constexpr EventDeclaration declaration{39};
    SpaceId space{};
    std::uint64_t requestedBytes = 0;
    std::optional<std::uint64_t> deviceFreeBytes;
    BatchId batch{};
    std::uint64_t stream = 0;
    LOADERSCOPE_FIELDS(space, requestedBytes, deviceFreeBytes, batch, stream)
};

/// Pages are mapped to an expandable segment, or unmapped from it. Its blocks are those within its addresses.
struct SegmentResized {
    static constexpr EventDeclaration declaration{40};
    SegmentId segment{};
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    SegmentId absorbed{};  ///< A neighbour that is now part of it.
    LOADERSCOPE_FIELDS(segment, address, bytes, absorbed)
};

/// The allocator starts to give back its free memory.
struct CacheReleased {
    static constexpr EventDeclaration declaration{41};
    SpaceId space{};
    std::uint64_t forRequestBytes = 0;  ///< The request that the device refused; 0 if the program asked for it.
    LOADERSCOPE_FIELDS(space, forRequestBytes)
};

/// The program has let go of the block, which stays allocated until other streams have finished with it.
struct FreeDeferred {
    static constexpr EventDeclaration declaration{42};
    NodeId block{};
    LOADERSCOPE_FIELDS(block)
};

/// The training loop has copied host memory to a real GPU.
struct Transferred {
    static constexpr EventDeclaration declaration{43};
    SpaceId space{};
    std::uint64_t bytes = 0;
    /// For which the loop was held up. 0 if that could not be told from a wait for earlier kernels.
    std::uint64_t durationNs = 0;
    bool pinned = false;
    BatchId batch{};
    std::string field;
    std::string whyPageable;  ///< A clause, where the reason is known.
    LOADERSCOPE_FIELDS(space, bytes, durationNs, pinned, batch, field, whyPageable)
};

/// A block turns out to hold a field of this batch, which was not known as it was allocated.
struct BlockAssigned {
    static constexpr EventDeclaration declaration{44};
    NodeId block{};
    BatchId batch{};
    LOADERSCOPE_FIELDS(block, batch)
};

}  // namespace event
}  // namespace loaderscope::inline trace
