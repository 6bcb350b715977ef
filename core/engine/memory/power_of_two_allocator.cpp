#include "core/engine/memory/power_of_two_allocator.h"

#include <bit>

namespace loaderscope::inline engine {

Result<CachedBlock> PowerOfTwoAllocator::take(std::uint64_t bytes, std::uint64_t /*stream*/) {
    CachedBlock block{.bytes = std::bit_ceil(bytes)};
    const auto cached = freeSizesAndAddresses_.lower_bound({block.bytes, 0});
    if (cached != freeSizesAndAddresses_.end() && cached->first == block.bytes) {
        block.address = cached->second;
        freeSizesAndAddresses_.erase(cached);
    } else {
        auto address = mapSegment({.bytes = block.bytes});
        if (isRefusal(address)) {
            makeRoomFor(block.bytes);
            address = mapSegment({.bytes = block.bytes});
        }
        LS_ASSIGN(block.address, std::move(address));
    }
    block.segmentAddress = block.address;
    return block;
}

void PowerOfTwoAllocator::putBack(const CachedBlock& block) {
    freeSizesAndAddresses_.emplace(block.bytes, block.address);
}

void PowerOfTwoAllocator::releaseFreeSegments(std::uint64_t keptBytes) {
    while (stats().reservedBytes > keptBytes && !freeSizesAndAddresses_.empty()) {
        const auto largest = std::prev(freeSizesAndAddresses_.end());
        unmapSegment(largest->second, largest->first);
        freeSizesAndAddresses_.erase(largest);
    }
}

}  // namespace loaderscope::inline engine
