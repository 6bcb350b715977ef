#pragma once

#include "core/formats/dataset.h"
#include "core/loader/settings.h"

namespace loaderscope {

/// PyTorch's DistributedSampler inside its BatchSampler.
struct Sampling {
    std::uint64_t batchSize = 1;
    bool dropLast = false;  ///< Drops a short last batch.
    bool shuffle = false;
    std::uint64_t seed = 0;
    std::uint32_t rank = 0;
    std::uint32_t worldSize = 1;
    bool cutToWorldSize = false;  ///< DistributedSampler's own `drop_last`: ranks are evened by cutting, not padding.

    /// Whether no batch can be named before the dataset's size is known.
    bool needsSize() const { return shuffle || worldSize > 1; }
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
    /// Waits for the dataset's size only if the sampling needs it. `dataset` must outlive the plan.
    static Result<EpochPlan> make(const Dataset& dataset, const Sampling& sampling, std::uint32_t epoch,
                                  const std::stop_token& stop = {});

    /// Absent while the dataset is being indexed.
    std::optional<std::uint64_t> batchCount() const;
    /// Waits for the index to reach the batch. Empty past the epoch's end.
    Result<std::vector<Pick>> batch(std::uint64_t number, const std::stop_token& stop = {}) const;

private:
    EpochPlan(const Dataset& dataset, const Sampling& sampling) : dataset_(&dataset), sampling_(sampling) {}

    const Dataset* dataset_;
    Sampling sampling_;
    std::vector<std::uint64_t> shuffled_;  ///< Empty if the order is the dataset's own.
};

/// What a wait gives when its stop token fires.
Error stoppedError();

}  // namespace loaderscope
