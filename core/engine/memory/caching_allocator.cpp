#include "core/engine/memory/caching_allocator.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace loaderscope::inline engine {
namespace {

// Expandable ranges lie above any address that a source gives out, and each is larger than any GPU.
constexpr std::uint64_t firstRangeAddress = std::uint64_t{1} << 63;
constexpr std::uint64_t rangeBytes = std::uint64_t{1} << 47;
constexpr std::size_t mostRanges = 1 << 15;

/// The stretch that ends at `address`, or end().
template <class Stretches> auto endingAt(Stretches& stretches, std::uint64_t address) {
    const auto next = stretches.lower_bound(address);
    if (next == stretches.begin()) return stretches.end();
    const auto previous = std::prev(next);
    return previous->first + previous->second == address ? previous : stretches.end();
}

template <class Stretches> std::uint64_t bytesStartingAt(const Stretches& stretches, std::uint64_t address) {
    const auto found = stretches.find(address);
    return found == stretches.end() ? 0 : found->second;
}

}  // namespace

void CachingAllocator::makePrivate(std::uint64_t stream, bool staysFixed) {
    privateStreams_.insert(stream);
    if (staysFixed) fixedStreams_.insert(stream);
}

Result<CachedBlock> CachingAllocator::take(std::uint64_t bytes, std::uint64_t stream) {
    const std::uint64_t rounded = settings_.roundedSize(bytes);
    const Pool pool{.stream = stream, .small = rounded <= AllocatorSettings::maxSmallBytes};
    const std::optional<Gap> cached = bestFit(pool, rounded);
    Result<Gap> gap = cached ? *cached : grow(pool, rounded);
    if (isRefusal(gap) && releaseOversize(pool, rounded)) gap = grow(pool, rounded);
    if (isRefusal(gap)) {
        makeRoomFor(rounded);
        gap = grow(pool, rounded);
    }
    if (!gap) return fail(std::move(gap.error()));
    return cut(*gap, gap->address, settings_.blockSize(rounded, gap->bytes));
}

std::optional<CachingAllocator::Gap> CachingAllocator::bestFit(Pool pool, std::uint64_t bytes) const {
    const auto inPool = [&](auto gap) { return gap != gaps_.end() && gap->pool == pool; };
    auto best = gaps_.lower_bound({pool, bytes, 0});
    if (!inPool(best)) return std::nullopt;
    if (isExpandable(pool)) {
        // A gap counts as large as it could grow.
        const BytesAt& unmapped = segmentAt_.at(rangeOfPool_.at(pool)).unmappedBytesAt;
        const auto reach = [&](auto gap) { return gap->bytes + bytesStartingAt(unmapped, gap->address + gap->bytes); };
        while (inPool(std::next(best)) && reach(std::next(best)) < reach(best)) ++best;
    }
    if (const auto limit = settings_.maxSplitBytes;
        limit && best->bytes >= (bytes < *limit ? *limit : bytes + settings_.maxNonSplitRoundingBytes))
        return std::nullopt;
    return *best;
}

Result<CachingAllocator::Gap> CachingAllocator::grow(Pool pool, std::uint64_t bytes) {
    return isExpandable(pool) ? expand(pool, bytes) : mapFixedSegment(pool, settings_.segmentSize(bytes));
}

Result<CachingAllocator::Gap> CachingAllocator::mapFixedSegment(Pool pool, std::uint64_t bytes) {
    LS_ASSIGN(const std::uint64_t address,
              mapSegment({.bytes = bytes, .stream = pool.stream, .pool = pool.small ? "small" : "large"}));
    return addFreeBytes(segmentAt_[address] = {.pool = pool, .bytes = bytes, .rank = rankOf(address)}, address, bytes);
}

std::uint64_t CachingAllocator::pageBytes(Pool pool) const {
    return pool.small ? AllocatorSettings::smallSegmentBytes : settings_.largeSegmentBytes;
}

Result<std::uint64_t> CachingAllocator::rangeOf(Pool pool) {
    if (const auto known = rangeOfPool_.find(pool); known != rangeOfPool_.end()) return known->second;
    if (rangeOfPool_.size() == mostRanges)
        return fail({.cause = "no address range is left for another stream", .kind = ErrorKind::OutOfMemory});
    const std::uint64_t address = firstRangeAddress + rangeOfPool_.size() * rangeBytes;
    const std::uint64_t bytes = rangeBytes - rangeBytes % pageBytes(pool);
    segmentAt_[address] = {.pool = pool, .bytes = bytes, .unmappedBytesAt = {{address, bytes}}};
    return rangeOfPool_[pool] = address;
}

Result<CachingAllocator::Gap> CachingAllocator::expand(Pool pool, std::uint64_t bytes) {
    LS_ASSIGN(const std::uint64_t rangeAddress, rangeOf(pool));
    Segment& range = segmentAt_.at(rangeAddress);
    std::uint64_t searchedUpTo = 0;
    for (const auto& [hole, holeBytes] : range.unmappedBytesAt) {
        if (hole < searchedUpTo) continue;
        const auto before = endingAt(range.gapBytesAt, hole);
        Gap gap = before == range.gapBytesAt.end() ? Gap{pool, 0, hole} : Gap{pool, before->second, before->first};
        searchedUpTo = hole;
        for (std::uint64_t step = holeBytes; step > 0 && searchedUpTo - gap.address < bytes;) {
            searchedUpTo += step;
            step =
                bytesStartingAt(range.gapBytesAt, searchedUpTo) + bytesStartingAt(range.unmappedBytesAt, searchedUpTo);
        }
        if (searchedUpTo - gap.address < bytes) continue;
        while (gap.bytes < bytes) {
            LS_ASSIGN(gap, mapFront(range, gap.address + gap.bytes, bytes - gap.bytes));
        }
        return gap;
    }
    return fail({.cause = "no address range is that large", .kind = ErrorKind::OutOfMemory});
}

Result<CachingAllocator::Gap> CachingAllocator::mapFront(Segment& range, std::uint64_t address, std::uint64_t bytes) {
    const std::uint64_t holeBytes = range.unmappedBytesAt.at(address);
    const std::uint64_t mappedBytes = std::min(holeBytes, roundUpTo(bytes, pageBytes(range.pool)));
    LS_TRY(mapPages(mappedBytes));
    range.unmappedBytesAt.erase(address);
    if (mappedBytes < holeBytes) range.unmappedBytesAt.emplace(address + mappedBytes, holeBytes - mappedBytes);
    return addFreeBytes(range, address, mappedBytes);
}

Result<std::uint64_t> CachingAllocator::addSegment(std::uint64_t bytes, std::uint64_t stream, bool small) {
    const Pool pool{stream, small};
    if (!isExpandable(pool)) return mapFixedSegment(pool, bytes).map([](const Gap& gap) { return gap.address; });
    LS_ASSIGN(const std::uint64_t rangeAddress, rangeOf(pool));
    Segment& range = segmentAt_.at(rangeAddress);
    // The memory goes after all that was added before, starting in what is left of the last page.
    const std::uint64_t address = rangeAddress + range.addedBytes;
    const std::uint64_t mappedBytes = roundUpTo(range.addedBytes, pageBytes(pool));
    if (bytes >= range.bytes - mappedBytes)
        return fail({.cause = "no address range is that large", .kind = ErrorKind::OutOfMemory});
    if (range.addedBytes + bytes > mappedBytes)
        LS_TRY(mapFront(range, rangeAddress + mappedBytes, range.addedBytes + bytes - mappedBytes));
    range.addedBytes += bytes;
    return address;
}

std::optional<CachedBlock> CachingAllocator::allocateAt(std::uint64_t address, std::uint64_t bytes) {
    const auto nextSegment = segmentAt_.upper_bound(address);
    if (nextSegment == segmentAt_.begin() || bytes == 0) return std::nullopt;
    const Segment& segment = std::prev(nextSegment)->second;
    const auto nextGap = segment.gapBytesAt.upper_bound(address);
    if (nextGap == segment.gapBytesAt.begin()) return std::nullopt;
    const auto [start, gapBytes] = *std::prev(nextGap);
    if (bytes > gapBytes || address - start > gapBytes - bytes) return std::nullopt;
    const CachedBlock block = cut({segment.pool, gapBytes, start}, address, bytes);
    countAllocation(block);
    return block;
}

CachedBlock CachingAllocator::cut(const Gap& gap, std::uint64_t address, std::uint64_t bytes) {
    auto& [segmentAddress, segment] = *std::prev(segmentAt_.upper_bound(gap.address));
    segment.lastUse = stats().allocations;
    removeGap(segment, gap.address);
    addGap(segment, gap.address, address - gap.address);
    addGap(segment, address + bytes, gap.address + gap.bytes - address - bytes);
    return {.address = address, .bytes = bytes, .segmentAddress = segmentAddress};
}

void CachingAllocator::putBack(const CachedBlock& block) {
    addFreeBytes(segmentAt_.at(block.segmentAddress), block.address, block.bytes);
}

bool CachingAllocator::releaseOversize(Pool pool, std::uint64_t bytes) {
    if (!settings_.maxSplitBytes || isExpandable(pool) || privateStreams_.contains(pool.stream)) return false;
    const std::uint64_t wantedBytes = std::max(bytes, *settings_.maxSplitBytes);
    std::vector<Gap> oversize;
    for (auto gap = gaps_.lower_bound({pool, *settings_.maxSplitBytes, 0}); gap != gaps_.end() && gap->pool == pool;
         ++gap) {
        const auto segment = segmentAt_.find(gap->address);
        if (segment == segmentAt_.end() || segment->second.bytes != gap->bytes) continue;
        oversize.push_back(*gap);
        // One that suffices by itself goes alone. Otherwise the largest go first.
        if (gap->bytes >= wantedBytes) break;
    }
    std::uint64_t releasedBytes = 0;
    for (; !oversize.empty() && releasedBytes < wantedBytes; oversize.pop_back()) {
        releasedBytes += oversize.back().bytes;
        releaseSegment(oversize.back().address);
    }
    return releasedBytes >= wantedBytes;
}

void CachingAllocator::releaseFreeSegments(std::uint64_t keptBytes) {
    if (stats().reservedBytes <= keptBytes) return;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> lastUsesAndAddresses;
    for (auto& [address, segment] : segmentAt_) {
        if (privateStreams_.contains(segment.pool.stream)) continue;
        if (isExpandable(segment.pool))
            releasePages(address, segment);
        else if (bytesStartingAt(segment.gapBytesAt, address) == segment.bytes)
            lastUsesAndAddresses.emplace_back(segment.lastUse, address);
    }
    std::sort(lastUsesAndAddresses.begin(), lastUsesAndAddresses.end());
    for (const auto& [lastUse, address] : lastUsesAndAddresses) {
        if (stats().reservedBytes <= keptBytes) break;
        releaseSegment(address);
    }
}

void CachingAllocator::releaseSegment(std::uint64_t address) {
    unmapSegment(address, removeGap(segmentAt_.at(address), address));
    segmentAt_.erase(address);
}

void CachingAllocator::releasePages(std::uint64_t rangeAddress, Segment& range) {
    const std::uint64_t page = pageBytes(range.pool);
    for (const auto& [address, bytes] : BytesAt(range.gapBytesAt)) {
        std::uint64_t first = rangeAddress + roundUpTo(address - rangeAddress, page);
        std::uint64_t end = rangeAddress + (address + bytes - rangeAddress) / page * page;
        if (first >= end) continue;
        cut({range.pool, bytes, address}, first, end - first);
        unmapPages(end - first);
        if (const auto after = range.unmappedBytesAt.extract(end)) end += after.mapped();
        if (const auto before = endingAt(range.unmappedBytesAt, first); before != range.unmappedBytesAt.end())
            first = before->first;
        range.unmappedBytesAt[first] = end - first;
    }
}

CachingAllocator::Gap CachingAllocator::addFreeBytes(Segment& segment, std::uint64_t address, std::uint64_t bytes) {
    std::uint64_t end = address + bytes;
    if (segment.gapBytesAt.contains(end)) end += removeGap(segment, end);
    if (const auto before = endingAt(segment.gapBytesAt, address); before != segment.gapBytesAt.end())
        address -= removeGap(segment, before->first);
    addGap(segment, address, end - address);
    return {segment.pool, end - address, address};
}

void CachingAllocator::addGap(Segment& segment, std::uint64_t address, std::uint64_t bytes) {
    if (bytes == 0) return;
    segment.gapBytesAt.emplace(address, bytes);
    gaps_.insert({segment.pool, bytes, address, segment.rank});
}

std::uint64_t CachingAllocator::removeGap(Segment& segment, std::uint64_t address) {
    const std::uint64_t bytes = segment.gapBytesAt.extract(address).mapped();
    gaps_.erase({segment.pool, bytes, address, segment.rank});
    return bytes;
}

}  // namespace loaderscope::inline engine
