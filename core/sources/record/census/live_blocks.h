#pragma once

#include "core/sources/record/symbols/stack_table.h"
#include "core/trace/events/memory_events.h"

#include <algorithm>

namespace loaderscope::inline sources {

/// What a census needs of a block that a process has.
struct LiveBlock {
    LiveBlock(const event::Allocated& allocation, SpaceKind where, const KnownStack* allocatedAt)
        : id(allocation.block), address(allocation.address), bytes(allocation.bytes),
          requestedBytes(allocation.requestedBytes), stack(allocatedAt), space(where),
          isMapping(allocation.family == AllocatorFamily::Mapping),
          isOfBatch(where == SpaceKind::Shared || where == SpaceKind::Pinned ||
                    (where == SpaceKind::Host && allocation.batch != BatchId::None && !allocation.sample)) {}

    NodeId id;
    std::uint64_t address;
    std::uint64_t bytes;
    std::uint64_t requestedBytes;
    const KnownStack* stack;
    SpaceKind space;
    bool isMapping;
    bool isOfBatch;
};

/// In order of address.
using LiveBlocks = std::vector<LiveBlock>;

/// The last that starts at or before the address, or null.
inline const LiveBlock* blockFrom(const LiveBlocks& blocks, std::uint64_t address) {
    const auto next = std::ranges::upper_bound(blocks, address, {}, &LiveBlock::address);
    return next == blocks.begin() ? nullptr : &next[-1];
}

inline const LiveBlock* blockHolding(const LiveBlocks& blocks, std::uint64_t address) {
    const LiveBlock* block = blockFrom(blocks, address);
    return block && address - block->address < block->bytes ? block : nullptr;
}

}  // namespace loaderscope::inline sources
