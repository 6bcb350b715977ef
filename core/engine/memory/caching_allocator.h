#pragma once

#include "core/engine/memory/allocator_settings.h"
#include "core/engine/memory/block_cache.h"

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <tuple>

namespace loaderscope::inline engine {

/// Places blocks as PyTorch's CUDA caching allocator does. docs/reference/gpu.md lists the rules. Segments are released
/// least recently used first.
class CachingAllocator final : public BlockCache {
public:
    explicit CachingAllocator(SegmentProvider& source, const AllocatorSettings& settings = {})
        : BlockCache(source), settings_(settings) {}

    void releaseFreeSegments(std::uint64_t keptBytes) override;

    /// The stream stands for a private pool, which keeps its memory until releasePool().
    void makePrivate(std::uint64_t stream, bool staysFixed = false);
    /// The pool's owner is gone, so its free memory may be released like any other.
    void releasePool(std::uint64_t stream) { privateStreams_.erase(stream); }

    // These two set up a layout that came about earlier, and must precede every other call.

    /// Adds free memory to a pool, and returns its address.
    Result<std::uint64_t> addSegment(std::uint64_t bytes, std::uint64_t stream, bool small);
    /// Absent unless all of those bytes are free.
    std::optional<CachedBlock> allocateAt(std::uint64_t address, std::uint64_t bytes);

private:
    /// Blocks never pass from one pool to another.
    struct Pool {
        std::uint64_t stream = 0;
        bool small = false;
        auto operator<=>(const Pool&) const = default;
    };

    /// Ordered so that the best fit for a size is the first gap not below it.
    struct Gap {
        Pool pool;
        std::uint64_t bytes = 0;
        std::uint64_t address = 0;
        std::uint64_t segmentRank = 0;
        auto operator<=>(const Gap& other) const {
            return std::tie(pool, bytes, segmentRank, address) <=>
                   std::tie(other.pool, other.bytes, other.segmentRank, other.address);
        }
    };

    using BytesAt = std::map<std::uint64_t, std::uint64_t>;

    /// A fixed segment, or a pool's whole expandable range.
    struct Segment {
        Pool pool;
        std::uint64_t bytes = 0;
        std::uint64_t rank = 0;
        std::uint64_t lastUse = 0;
        BytesAt gapBytesAt;
        BytesAt unmappedBytesAt;
        std::uint64_t addedBytes = 0;  ///< By addSegment().
    };

    Result<CachedBlock> take(std::uint64_t bytes, std::uint64_t stream) override;
    void putBack(const CachedBlock& block) override;

    bool isExpandable(Pool pool) const { return settings_.expandable && !fixedStreams_.contains(pool.stream); }
    std::uint64_t pageBytes(Pool pool) const;
    std::optional<Gap> bestFit(Pool pool, std::uint64_t bytes) const;
    Result<Gap> grow(Pool pool, std::uint64_t bytes);
    Result<Gap> mapFixedSegment(Pool pool, std::uint64_t bytes);
    Result<std::uint64_t> rangeOf(Pool pool);
    Result<Gap> expand(Pool pool, std::uint64_t bytes);
    /// Maps the front of the unmapped stretch at `address`, and returns the gap that it becomes part of.
    Result<Gap> mapFront(Segment& range, std::uint64_t address, std::uint64_t bytes);
    /// Returns whether the blocks that it released add up to `bytes`.
    bool releaseOversize(Pool pool, std::uint64_t bytes);
    void releaseSegment(std::uint64_t address);
    void releasePages(std::uint64_t rangeAddress, Segment& range);
    CachedBlock cut(const Gap& gap, std::uint64_t address, std::uint64_t bytes);
    /// Merges it with free neighbours.
    Gap addFreeBytes(Segment& segment, std::uint64_t address, std::uint64_t bytes);
    void addGap(Segment& segment, std::uint64_t address, std::uint64_t bytes);
    /// Returns its size.
    std::uint64_t removeGap(Segment& segment, std::uint64_t address);

    const AllocatorSettings settings_;
    std::map<std::uint64_t, Segment> segmentAt_;
    std::map<Pool, std::uint64_t> rangeOfPool_;
    std::set<Gap> gaps_;
    std::set<std::uint64_t> privateStreams_;
    std::set<std::uint64_t> fixedStreams_;
};

}  // namespace loaderscope::inline engine
