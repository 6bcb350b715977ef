#include "core/engine/memory/block_cache.h"

#include <algorithm>
#include <cassert>

namespace loaderscope::inline engine {

Result<void> SegmentProvider::mapPages(std::uint64_t /*bytes*/) {
    return fail({.cause = "this device has no expandable segments", .kind = ErrorKind::Unsupported});
}

Result<CachedBlock> BlockCache::allocate(std::uint64_t bytes, std::uint64_t stream) {
    assert(bytes > 0);
    // Up to here no rounding can overflow.
    if (bytes > std::uint64_t{1} << 62) {
        return fail({.cause = "no address space is that large", .kind = ErrorKind::OutOfMemory});
    }
    LS_ASSIGN(const CachedBlock block, take(bytes, stream));
    countAllocation(block);
    return block;
}

void BlockCache::countAllocation(const CachedBlock& block) {
    ++stats_.allocations;
    stats_.allocatedBytes += block.bytes;
    stats_.peakAllocatedBytes = std::max(stats_.peakAllocatedBytes, stats_.allocatedBytes);
}

void BlockCache::free(const CachedBlock& block) {
    putBack(block);
    ++stats_.frees;
    stats_.allocatedBytes -= block.bytes;
}

Result<std::uint64_t> BlockCache::mapSegment(const SegmentRequest& request) {
    auto address = source_.map(request);
    if (address) countMapping(request.bytes);
    return address;
}

Result<void> BlockCache::mapPages(std::uint64_t bytes) {
    LS_TRY(source_.mapPages(bytes));
    countMapping(bytes);
    return {};
}

void BlockCache::countMapping(std::uint64_t bytes) {
    ++stats_.segmentsMapped;
    stats_.reservedBytes += bytes;
    stats_.peakReservedBytes = std::max(stats_.peakReservedBytes, stats_.reservedBytes);
}

void BlockCache::makeRoomFor(std::uint64_t requestBytes) {
    ++stats_.retries;
    source_.finishPendingFrees(requestBytes);
    releaseFreeSegments(0);
}

void BlockCache::unmapPages(std::uint64_t bytes) {
    source_.unmapPages(bytes);
    stats_.reservedBytes -= bytes;
}

void BlockCache::unmapSegment(std::uint64_t address, std::uint64_t bytes) {
    source_.unmap(address);
    stats_.reservedBytes -= bytes;
}

}  // namespace loaderscope::inline engine
