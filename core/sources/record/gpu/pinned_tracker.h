#pragma once

#include "core/sources/record/gpu/gpu_spaces.h"
#include "core/sources/record/logs/heap_tracker.h"

#include <map>
#include <unordered_map>

namespace loaderscope::inline sources {

/// One process's pinned memory. What PyTorch's allocator pins is a segment, from which it hands out blocks. What
/// anyone else pins is a block by itself.
class PinnedTracker {
public:
    PinnedTracker(RecordingContext& context, GpuSpaces& spaces, HeapTracker& heap)
        : context_(context), spaces_(spaces), heap_(heap) {}

    void pin(std::uint64_t address, std::uint64_t bytes, bool isSegment, const CallContext& now);
    void unpin(std::uint64_t address, const CallContext& now);
    /// PyTorch's allocator knows its block by `handle`.
    void allocate(std::uint64_t address, std::uint64_t requestedBytes, std::uint64_t handle, const CallContext& now);
    void free(std::uint64_t handle, const CallContext& now);
    void releaseAll(const Stamp& stamp);

    const std::map<std::uint64_t, event::Allocated>& blocks() const { return blocks_; }
    /// Null if no block holds the address.
    const event::Allocated* holding(std::uint64_t address) const;
    /// Gives the block at the address to the batch, if it was allocated for a field of that size.
    void assign(std::uint64_t address, std::uint64_t fieldBytes, BatchId batch, const Stamp& stamp);

private:
    struct Pages {
        std::uint64_t bytes = 0;
        SegmentId segment{};
        /// A block of the heap that was pinned where it lay. It returns to the heap afterwards.
        std::optional<HeapTracker::Loan> loan;
    };

    void addBlock(event::Allocated block, const CallContext& now);
    void freeBlock(std::uint64_t address, const CallContext& now);

    RecordingContext& context_;
    GpuSpaces& spaces_;
    HeapTracker& heap_;
    std::map<std::uint64_t, Pages> pages_;  ///< By address, like the blocks.
    std::map<std::uint64_t, event::Allocated> blocks_;
    std::unordered_map<std::uint64_t, std::uint64_t> addressOfHandle_;
};

}  // namespace loaderscope::inline sources
