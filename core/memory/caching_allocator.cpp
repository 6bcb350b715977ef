#include "core/memory/caching_allocator.h"

#include "core/base/units.h"

#include <algorithm>
#include <vector>

namespace loaderscope {
namespace {

constexpr std::uint64_t minBlockBytes = 512;
constexpr std::uint64_t maxSmallBytes = 1 * MiB;
constexpr std::uint64_t smallSegmentBytes = 2 * MiB;
constexpr std::uint64_t largeSegmentBytes = 20 * MiB;
constexpr std::uint64_t ownSegmentFromBytes = 10 * MiB;
constexpr std::uint64_t ownSegmentStepBytes = 2 * MiB;

constexpr std::uint64_t roundUp(std::uint64_t bytes, std::uint64_t step) {
    return (bytes + step - 1) / step * step;
}

}  // namespace

std::uint64_t CachingAllocator::roundedSize(std::uint64_t bytes) {
    return roundUp(bytes, minBlockBytes);
}

std::uint64_t CachingAllocator::segmentSize(std::uint64_t bytes) {
    const std::uint64_t rounded = roundedSize(bytes);
    if (rounded <= maxSmallBytes) return smallSegmentBytes;
    return rounded < ownSegmentFromBytes ? largeSegmentBytes : roundUp(rounded, ownSegmentStepBytes);
}

Result<CachedBlock> CachingAllocator::take(std::uint64_t bytes, std::uint64_t stream) {
    const std::uint64_t rounded = roundedSize(bytes);
    const Pool pool{.stream = stream, .small = rounded <= maxSmallBytes};
    LS_ASSIGN(const Gap gap, findGap(pool, rounded));
    auto& [segmentAddress, segment] = *std::prev(segmentAt_.upper_bound(gap.address));
    segment.lastUse = stats().allocations;
    removeGap(segment, gap.address);

    const std::uint64_t rest = gap.bytes - rounded;
    const bool splits = pool.small ? rest >= minBlockBytes : rest > maxSmallBytes;
    if (splits) addGap(segment, gap.address + rounded, rest);
    return CachedBlock{.address = gap.address, .bytes = splits ? rounded : gap.bytes, .segmentAddress = segmentAddress};
}

Result<CachingAllocator::Gap> CachingAllocator::findGap(Pool pool, std::uint64_t bytes) {
    if (const auto best = gaps_.lower_bound({pool, bytes, 0}); best != gaps_.end() && best->pool == pool) return *best;
    const SegmentRequest request{
        .bytes = segmentSize(bytes), .stream = pool.stream, .pool = pool.small ? "small" : "large"};
    LS_ASSIGN(const std::uint64_t address, mapSegment(request));
    addGap(segmentAt_[address] = {.pool = pool, .bytes = request.bytes}, address, request.bytes);
    return Gap{pool, request.bytes, address};
}

void CachingAllocator::putBack(const CachedBlock& block) {
    Segment& segment = segmentAt_.at(block.segmentAddress);
    std::uint64_t start = block.address;
    std::uint64_t end = start + block.bytes;
    if (segment.gapBytesAt.contains(end)) end += removeGap(segment, end);
    if (const auto next = segment.gapBytesAt.lower_bound(start); next != segment.gapBytesAt.begin()) {
        const auto [address, bytes] = *std::prev(next);
        if (address + bytes == start) start -= removeGap(segment, address);
    }
    addGap(segment, start, end - start);
}

void CachingAllocator::releaseFreeSegments(std::uint64_t keptBytes) {
    if (stats().reservedBytes <= keptBytes) return;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> lastUsesAndAddresses;
    for (const auto& [address, segment] : segmentAt_) {
        const bool whollyFree = !segment.gapBytesAt.empty() && segment.gapBytesAt.begin()->second == segment.bytes;
        if (whollyFree) lastUsesAndAddresses.emplace_back(segment.lastUse, address);
    }
    std::sort(lastUsesAndAddresses.begin(), lastUsesAndAddresses.end());
    for (const auto& [lastUse, address] : lastUsesAndAddresses) {
        if (stats().reservedBytes <= keptBytes) break;
        unmapSegment(address, removeGap(segmentAt_.at(address), address));
        segmentAt_.erase(address);
    }
}

void CachingAllocator::addGap(Segment& segment, std::uint64_t address, std::uint64_t bytes) {
    segment.gapBytesAt.emplace(address, bytes);
    gaps_.insert({segment.pool, bytes, address});
}

std::uint64_t CachingAllocator::removeGap(Segment& segment, std::uint64_t address) {
    const std::uint64_t bytes = segment.gapBytesAt.at(address);
    segment.gapBytesAt.erase(address);
    gaps_.erase({segment.pool, bytes, address});
    return bytes;
}

}  // namespace loaderscope
