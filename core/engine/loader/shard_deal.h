#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace loaderscope::inline engine {

/// Which shards one rank streams, as in OneFlow's OFRecordReader: the list of all shards is cut into consecutive runs,
/// and the first ranks get one more where they do not divide evenly.
class ShardDeal {
public:
    /// `bounds` has each shard's first sample, and then the end of the last shard.
    ShardDeal(std::vector<std::uint64_t> bounds, std::uint32_t rank, std::uint32_t worldSize);

    /// Puts the shards back in the dataset's order.
    void reset();
    /// Permutes the present list of all shards, alike on every rank.
    void reshuffle(std::uint64_t seed);

    /// Of the rank's shards, one shard after another.
    std::vector<std::uint64_t> samples() const;
    std::uint64_t sampleCount() const;
    /// What the rank would get if it were dealt the largest shards.
    std::uint64_t mostSamples() const;

private:
    std::span<const std::uint64_t> hand() const { return std::span(shards_).subspan(firstInHand_, handSize_); }
    std::uint64_t samplesIn(std::uint64_t shard) const { return bounds_[shard + 1] - bounds_[shard]; }

    std::vector<std::uint64_t> bounds_;
    std::vector<std::uint64_t> shards_;
    std::size_t firstInHand_;
    std::size_t handSize_;
};

}  // namespace loaderscope::inline engine
