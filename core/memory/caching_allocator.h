#pragma once

#include "core/memory/block_cache.h"

#include <compare>
#include <map>
#include <set>

namespace loaderscope {

/// Places blocks as PyTorch's CUDA caching allocator does with its default settings. docs/gpu.md lists the rules.
/// Segments are released least recently used first.
class CachingAllocator final : public BlockCache {
public:
    explicit CachingAllocator(SegmentSource& source) : BlockCache(source) {}

    /// What a request is rounded to before a block is looked for.
    static std::uint64_t roundedSize(std::uint64_t bytes);
    /// The segment that a request gets when no free block fits.
    static std::uint64_t segmentSize(std::uint64_t bytes);

    void releaseFreeSegments(std::uint64_t keptBytes) override;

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
        auto operator<=>(const Gap&) const = default;
    };
    struct Segment {
        Pool pool;
        std::uint64_t bytes = 0;
        std::uint64_t lastUse = 0;
        std::map<std::uint64_t, std::uint64_t> gapBytesAt;
    };

    Result<CachedBlock> take(std::uint64_t bytes, std::uint64_t stream) override;
    void putBack(const CachedBlock& block) override;
    Result<Gap> findGap(Pool pool, std::uint64_t bytes);
    void addGap(Segment& segment, std::uint64_t address, std::uint64_t bytes);
    /// Returns its size.
    std::uint64_t removeGap(Segment& segment, std::uint64_t address);

    std::map<std::uint64_t, Segment> segmentAt_;
    std::set<Gap> gaps_;
};

}  // namespace loaderscope
