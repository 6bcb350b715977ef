#pragma once

#include "core/datasets/dataset.h"
#include "core/engine/loader/settings.h"
#include "core/engine/loader/shard_deal.h"

namespace loaderscope::inline engine {

/// PyTorch's DistributedSampler inside its BatchSampler, or a stream of whole shards.
struct Sampling {
    std::uint64_t batchSize = 1;
    bool dropLast = false;  ///< Drops a short last batch.
    bool shuffle = false;
    std::uint64_t seed = 0;
    std::uint32_t rank = 0;
    std::uint32_t worldSize = 1;
    bool cutToWorldSize = false;  ///< DistributedSampler's own `drop_last`: ranks are evened by cutting, not padding.
    bool stream = false;  ///< Ranks get whole shards and no padding, and `shuffle` permutes shards, not samples.
    std::uint64_t bufferSlots = 1;  ///< Of a stream's shuffle buffer. One slot keeps the order.

    /// Whether no batch can be named before the dataset's size is known.
    bool needsSize() const { return shuffle || worldSize > 1 || bufferSlots > 1; }
    /// Whether a rank's share depends on which shards it is dealt. If so, the two counts by size are only means.
    bool dealsShardsToRanks() const { return stream && worldSize > 1; }
    std::uint64_t batchesOf(std::uint64_t samples) const;
    std::uint64_t samplesPerRank(std::uint64_t datasetSize) const;
    std::uint64_t batchesPerEpoch(std::uint64_t datasetSize) const;
};

Sampling samplingFor(const LoaderSettings& settings);
Result<void> validate(const Sampling& sampling);

/// Waits for the whole index. Fails when stopped, and on a stream, which never learns its size.
Result<std::uint64_t> waitForSize(const Dataset& dataset, const std::stop_token& stop);

struct Pick {
    std::uint64_t index = 0;
    bool isPadding = false;  ///< A repeat that only evens out the ranks.
};

/// Which samples make up each batch of one epoch on one rank. Any thread may ask.
class EpochPlan {
public:
    /// Absent while the dataset is being indexed.
    std::optional<std::uint64_t> batchCount() const;
    /// In earlier epochs.
    std::uint64_t batchesBefore() const { return batchesBefore_; }
    /// Waits for the index to reach the batch. Empty past the epoch's end.
    Result<std::vector<Pick>> batch(std::uint64_t number, const std::stop_token& stop = {}) const;

private:
    friend class Sampler;
    EpochPlan(const Dataset& dataset, const Sampling& sampling) : dataset_(&dataset), sampling_(sampling) {}

    std::uint64_t sampleCount(std::uint64_t datasetSize) const;

    const Dataset* dataset_;
    Sampling sampling_;
    std::uint64_t batchesBefore_ = 0;
    std::vector<std::uint64_t> shuffled_;                 ///< Of all ranks. Empty if the order is the dataset's own.
    std::optional<std::vector<std::uint64_t>> streamed_;  ///< Of this rank, in place of the above.
};

struct BatchPosition {
    std::uint32_t epoch = 0;
    std::uint64_t batch = 0;  ///< Within the epoch.
};

/// Plans one rank's epochs, which are cheapest in rising order. It waits for the dataset's size only where it must.
class Sampler {
public:
    /// `dataset` must outlive the sampler and its plans.
    Sampler(const Dataset& dataset, const Sampling& sampling) : dataset_(dataset), sampling_(sampling) {}

    Result<EpochPlan> plan(std::uint32_t epoch, const std::stop_token& stop = {});
    /// Where a batch lies that is counted through all epochs. Past the last of `epochs` it means that epoch's last.
    Result<BatchPosition> find(std::uint64_t batch, std::uint32_t epochs, const std::stop_token& stop = {});
    /// Whether every epoch is sure to have no batch.
    Result<bool> isAlwaysEmpty(const std::stop_token& stop = {});

private:
    /// A stream's shards in one epoch, which follow from those of the epoch before.
    struct DealtEpoch {
        ShardDeal deal;
        std::uint32_t epoch = 0;
        std::uint64_t batchesBefore = 0;
    };

    Result<void> dealFor(std::uint32_t epoch, const std::stop_token& stop);

    const Dataset& dataset_;
    const Sampling sampling_;
    std::optional<DealtEpoch> dealt_;
};

/// What a wait gives when its stop token fires.
Error stoppedError();

}  // namespace loaderscope::inline engine
