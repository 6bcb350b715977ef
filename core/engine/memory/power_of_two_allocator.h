#pragma once

#include "core/engine/memory/block_cache.h"

#include <set>

namespace loaderscope::inline engine {

/// Places blocks as PyTorch's pinned host allocator does: each is a segment of its own, rounded up to a power of two,
/// and is reused only for that size, by any stream. Segments are released largest first.
class PowerOfTwoAllocator final : public BlockCache {
public:
    explicit PowerOfTwoAllocator(SegmentProvider& source) : BlockCache(source) {}

    void releaseFreeSegments(std::uint64_t keptBytes) override;

private:
    Result<CachedBlock> take(std::uint64_t bytes, std::uint64_t stream) override;
    void putBack(const CachedBlock& block) override;

    std::set<std::pair<std::uint64_t, std::uint64_t>> freeSizesAndAddresses_;
};

}  // namespace loaderscope::inline engine
