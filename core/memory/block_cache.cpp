#include "core/memory/block_cache.h"

#include <algorithm>
#include <cassert>

namespace loaderscope {

Result<CachedBlock> BlockCache::allocate(std::uint64_t bytes, std::uint64_t stream) {
    assert(bytes > 0);
    // Up to here no rounding can overflow.
    if (bytes > std::uint64_t{1} << 62) {
        return fail({.cause = "no address space is that large", .kind = ErrorKind::OutOfMemory});
    }
    LS_ASSIGN(const CachedBlock block, take(bytes, stream));
    ++stats_.allocations;
    stats_.allocatedBytes += block.bytes;
    stats_.peakAllocatedBytes = std::max(stats_.peakAllocatedBytes, stats_.allocatedBytes);
    return block;
}

void BlockCache::free(const CachedBlock& block) {
    putBack(block);
    ++stats_.frees;
    stats_.allocatedBytes -= block.bytes;
}

Result<std::uint64_t> BlockCache::mapSegment(const SegmentRequest& request) {
    auto address = source_.map(request);
    if (!address && address.error().kind == ErrorKind::OutOfMemory) {
        ++stats_.retries;
        source_.finishPendingFrees();
        releaseFreeSegments(0);
        address = source_.map(request);
    }
    if (address) {
        ++stats_.segmentsMapped;
        stats_.reservedBytes += request.bytes;
    }
    return address;
}

void BlockCache::unmapSegment(std::uint64_t address, std::uint64_t bytes) {
    source_.unmap(address);
    stats_.reservedBytes -= bytes;
}

}  // namespace loaderscope
