#include "core/engine/loader/shard_deal.h"

#include "core/engine/loader/random_order.h"

#include <algorithm>
#include <numeric>

namespace loaderscope::inline engine {

ShardDeal::ShardDeal(std::vector<std::uint64_t> bounds, std::uint32_t rank, std::uint32_t worldSize)
    : bounds_(std::move(bounds)), shards_(bounds_.size() - 1) {
    const std::size_t each = shards_.size() / worldSize;
    const std::size_t ranksWithOneMore = shards_.size() % worldSize;
    firstInHand_ = rank * each + std::min<std::size_t>(rank, ranksWithOneMore);
    handSize_ = each + (rank < ranksWithOneMore ? 1 : 0);
    reset();
}

void ShardDeal::reset() {
    std::iota(shards_.begin(), shards_.end(), std::uint64_t{0});
}

void ShardDeal::reshuffle(std::uint64_t seed) {
    std::vector<std::uint64_t> permuted = randperm(shards_.size(), seed);
    for (std::uint64_t& position : permuted) position = shards_[position];
    shards_ = std::move(permuted);
}

std::vector<std::uint64_t> ShardDeal::samples() const {
    std::vector<std::uint64_t> order;
    order.reserve(sampleCount());
    for (const std::uint64_t shard : hand()) {
        for (std::uint64_t index = bounds_[shard]; index < bounds_[shard + 1]; ++index) order.push_back(index);
    }
    return order;
}

std::uint64_t ShardDeal::sampleCount() const {
    std::uint64_t count = 0;
    for (const std::uint64_t shard : hand()) count += samplesIn(shard);
    return count;
}

std::uint64_t ShardDeal::mostSamples() const {
    std::vector<std::uint64_t> sizes = shards_;
    for (std::uint64_t& shard : sizes) shard = samplesIn(shard);
    std::sort(sizes.begin(), sizes.end(), std::greater<>());
    sizes.resize(handSize_);
    return std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{0});
}

}  // namespace loaderscope::inline engine
