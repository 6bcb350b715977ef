#pragma once

#include "core/sources/record/census/owner_tree.h"
#include "core/sources/record/census/process_pages.h"

namespace loaderscope::inline sources {

/// All that is known of one process's memory besides its pages. Any pointer may be null.
struct ProcessMemory {
    /// Its own, or else one that it has from its parent.
    const LiveBlock* blockAt(std::uint64_t address) const;

    LiveBlocks blocks;
    const LiveBlocks* inherited = nullptr;  ///< Its parent's as it was forked.
    const LiveBlocks* parentsBlocks = nullptr;
    const ProcessCensus* census = nullptr;
    const ProcessCensus* parentsCensus = nullptr;
    bool isCensusFresh = false;
    std::vector<event::SegmentMapped> pinnedSegments;
    std::vector<event::SegmentMapped> gpuSegments;
    MemoryPlace place = &MemoryOwner::mainBytes;
};

/// Gives each byte of the pages to an owner. What a variable was seen to hold comes first, then what a block's stack
/// says, and last what kind of mapping it lies in.
void attributeMemory(const ProcessMemory& process, ProcessPages& pages, OwnerTree& owners, StackTable& stacks);

}  // namespace loaderscope::inline sources
