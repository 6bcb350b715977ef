#include "core/loader/sampler.h"

#include "core/loader/random_order.h"

#include <fmt/format.h>
#include <limits>

namespace loaderscope {
namespace {

constexpr std::uint64_t everySample = std::numeric_limits<std::uint64_t>::max();

std::uint64_t divide(std::uint64_t total, std::uint64_t divisor, bool roundDown) {
    return total / divisor + (roundDown || total % divisor == 0 ? 0 : 1);
}

}  // namespace

Error stoppedError() {
    return {.cause = "the loader was stopped", .kind = ErrorKind::Cancelled};
}

std::uint64_t Sampling::samplesPerRank(std::uint64_t datasetSize) const {
    return divide(datasetSize, worldSize, cutToWorldSize);
}

std::uint64_t Sampling::batchesPerEpoch(std::uint64_t datasetSize) const {
    return divide(samplesPerRank(datasetSize), batchSize, dropLast);
}

Sampling samplingFor(const LoaderSettings& settings) {
    return {.batchSize = settings.batchSize,
            .dropLast = settings.dropLast,
            .shuffle = settings.shuffle,
            .seed = settings.seed,
            .rank = settings.rank,
            .worldSize = settings.worldSize};
}

Result<void> validate(const Sampling& sampling) {
    if (sampling.batchSize == 0) return fail({.cause = "the batch size is 0", .fix = "make it at least 1"});
    if (sampling.worldSize == 0) return fail({.cause = "the world size is 0", .fix = "make it at least 1"});
    if (sampling.rank >= sampling.worldSize) {
        return fail({.cause = fmt::format("rank {} is outside a world of size {}", sampling.rank, sampling.worldSize),
                     .fix = fmt::format("choose a rank below {}, or a larger world size", sampling.worldSize)});
    }
    return {};
}

Result<std::uint64_t> waitForSize(const Dataset& dataset, const std::stop_token& stop) {
    const IndexProgress index = dataset.waitForIndex(everySample, stop);
    if (index.complete) return index.samples;
    if (stop.stop_requested()) return fail(stoppedError());
    return fail({.cause = "the dataset is a stream of unknown size, so it cannot be shuffled or split by index",
                 .fix = "read it in order, on one rank",
                 .kind = ErrorKind::Unsupported,
                 .file = dataset.info().path});
}

Result<EpochPlan> EpochPlan::make(const Dataset& dataset, const Sampling& sampling, std::uint32_t epoch,
                                  const std::stop_token& stop) {
    LS_TRY(validate(sampling));
    EpochPlan plan(dataset, sampling);
    if (!sampling.needsSize()) return plan;
    LS_ASSIGN(const std::uint64_t size, waitForSize(dataset, stop));
    if (sampling.shuffle) plan.shuffled_ = randperm(size, sampling.seed + epoch, stop);
    if (stop.stop_requested()) return fail(stoppedError());
    return plan;
}

std::optional<std::uint64_t> EpochPlan::batchCount() const {
    const IndexProgress index = dataset_->progress();
    if (!index.complete) return std::nullopt;
    return sampling_.batchesPerEpoch(index.samples);
}

Result<std::vector<Pick>> EpochPlan::batch(std::uint64_t number, const std::stop_token& stop) const {
    std::vector<Pick> picks;
    if (number >= everySample / sampling_.batchSize) return picks;
    const std::uint64_t first = number * sampling_.batchSize;
    // Only an unshuffled single rank gets here with the index still growing, and its positions are indices.
    const std::uint64_t known = dataset_->waitForIndex(first + sampling_.batchSize, stop).samples;
    if (stop.stop_requested()) return fail(stoppedError());
    if (number >= sampling_.batchesPerEpoch(known)) return picks;

    const std::uint64_t end = std::min(first + sampling_.batchSize, sampling_.samplesPerRank(known));
    picks.reserve(end - first);
    for (std::uint64_t position = first; position < end; ++position) {
        const std::uint64_t amongAllRanks = position * sampling_.worldSize + sampling_.rank;
        const std::uint64_t wrapped = amongAllRanks % known;
        picks.push_back({shuffled_.empty() ? wrapped : shuffled_[wrapped], amongAllRanks >= known});
    }
    return picks;
}

}  // namespace loaderscope
