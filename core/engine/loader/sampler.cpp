#include "core/engine/loader/sampler.h"

#include "core/engine/loader/random_order.h"

#include <fmt/format.h>
#include <limits>

namespace loaderscope::inline engine {
namespace {

constexpr std::uint64_t everySample = std::numeric_limits<std::uint64_t>::max();

std::uint64_t divide(std::uint64_t total, std::uint64_t divisor, bool roundDown) {
    return total / divisor + (roundDown || total % divisor == 0 ? 0 : 1);
}

Result<ShardDeal> firstDeal(const Dataset& dataset, const Sampling& sampling, const std::stop_token& stop) {
    LS_TRY(waitForSize(dataset, stop));
    std::vector<std::uint64_t> bounds{0};
    for (const ShardExtent& shard : dataset.shards()) {
        if (shard.samples > 0) bounds.push_back(shard.firstSample + shard.samples);
    }
    if (const std::size_t shards = bounds.size() - 1; sampling.worldSize > 1 && shards < sampling.worldSize) {
        return fail(
            {.cause = fmt::format("a stream gives each rank whole shards, but there are {} and only {} with samples",
                                  formatCount(sampling.worldSize, "rank"), formatCount(shards, "shard")),
             .fix = "write more shards, use fewer ranks, or split by sample instead of streaming",
             .file = dataset.info().path});
    }
    return ShardDeal(std::move(bounds), sampling.rank, sampling.worldSize);
}

}  // namespace

Error stoppedError() {
    return {.cause = "the loader was stopped", .kind = ErrorKind::Cancelled};
}

std::uint64_t Sampling::batchesOf(std::uint64_t samples) const {
    return divide(samples, batchSize, dropLast);
}

std::uint64_t Sampling::samplesPerRank(std::uint64_t datasetSize) const {
    return divide(datasetSize, worldSize, cutToWorldSize);
}

std::uint64_t Sampling::batchesPerEpoch(std::uint64_t datasetSize) const {
    return batchesOf(samplesPerRank(datasetSize));
}

Sampling samplingFor(const LoaderSettings& settings) {
    const std::uint64_t usualSlots = settings.stream && settings.shuffle ? LoaderSettings::usualShuffleBuffer : 1;
    return {.batchSize = settings.batchSize,
            .dropLast = settings.dropLast,
            .shuffle = settings.shuffle,
            .seed = settings.seed,
            .rank = settings.rank,
            .worldSize = settings.worldSize,
            .stream = settings.stream || settings.shuffleBuffer,
            .bufferSlots = settings.shuffleBuffer.value_or(usualSlots)};
}

Result<void> validate(const Sampling& sampling) {
    if (sampling.batchSize == 0) return fail({.cause = "the batch size is 0", .fix = "make it at least 1"});
    if (sampling.worldSize == 0) return fail({.cause = "the world size is 0", .fix = "make it at least 1"});
    if (sampling.bufferSlots == 0)
        return fail({.cause = "the shuffle buffer has 0 slots", .fix = "give it at least 1"});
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

std::uint64_t EpochPlan::sampleCount(std::uint64_t datasetSize) const {
    return streamed_ ? streamed_->size() : sampling_.samplesPerRank(datasetSize);
}

std::optional<std::uint64_t> EpochPlan::batchCount() const {
    const IndexProgress index = dataset_->progress();
    if (!index.complete) return std::nullopt;
    return sampling_.batchesOf(sampleCount(index.samples));
}

Result<std::vector<Pick>> EpochPlan::batch(std::uint64_t number, const std::stop_token& stop) const {
    std::vector<Pick> picks;
    if (number >= everySample / sampling_.batchSize) return picks;
    const std::uint64_t first = number * sampling_.batchSize;
    // Only an unshuffled single rank gets here with the index still growing, and its positions are indices.
    const std::uint64_t known = dataset_->waitForIndex(first + sampling_.batchSize, stop).samples;
    if (stop.stop_requested()) return fail(stoppedError());
    if (number >= sampling_.batchesOf(sampleCount(known))) return picks;

    const std::uint64_t end = std::min(first + sampling_.batchSize, sampleCount(known));
    picks.reserve(end - first);
    for (std::uint64_t position = first; position < end; ++position) {
        if (streamed_) {
            picks.push_back({(*streamed_)[position]});
            continue;
        }
        const std::uint64_t amongAllRanks = position * sampling_.worldSize + sampling_.rank;
        const std::uint64_t wrapped = amongAllRanks % known;
        picks.push_back({shuffled_.empty() ? wrapped : shuffled_[wrapped], amongAllRanks >= known});
    }
    return picks;
}

Result<EpochPlan> Sampler::plan(std::uint32_t epoch, const std::stop_token& stop) {
    LS_TRY(validate(sampling_));
    EpochPlan plan(dataset_, sampling_);
    // Later epochs number their batches after all of the first one's.
    if (epoch == 0 && !sampling_.needsSize()) return plan;
    if (sampling_.stream && sampling_.needsSize()) {
        LS_TRY(dealFor(epoch, stop));
        plan.batchesBefore_ = dealt_->batchesBefore;
        plan.streamed_ = dealt_->deal.samples();
        shuffleThroughBuffer(*plan.streamed_, sampling_.bufferSlots, drawFor(sampling_.seed, epoch, sampling_.rank),
                             stop);
    } else {
        LS_ASSIGN(const std::uint64_t size, waitForSize(dataset_, stop));
        plan.batchesBefore_ = epoch * sampling_.batchesPerEpoch(size);
        if (sampling_.shuffle) plan.shuffled_ = randperm(size, sampling_.seed + epoch, stop);
    }
    if (stop.stop_requested()) return fail(stoppedError());
    return plan;
}

Result<BatchPosition> Sampler::find(std::uint64_t batch, std::uint32_t epochs, const std::stop_token& stop) {
    if (batch == 0) return BatchPosition{};
    if (!sampling_.needsSize()) {
        LS_ASSIGN(const std::vector<Pick> picks, EpochPlan(dataset_, sampling_).batch(batch, stop));
        if (!picks.empty()) return BatchPosition{0, batch};
    }
    LS_ASSIGN(const bool empty, isAlwaysEmpty(stop));
    if (empty) return BatchPosition{};
    if (!sampling_.dealsShardsToRanks()) {
        const std::uint64_t perEpoch = sampling_.batchesPerEpoch(dataset_.progress().samples);
        if (batch / perEpoch >= epochs) return BatchPosition{epochs - 1, perEpoch - 1};
        return BatchPosition{static_cast<std::uint32_t>(batch / perEpoch), batch % perEpoch};
    }
    BatchPosition last;
    for (std::uint32_t epoch = 0; epoch < epochs; ++epoch) {
        LS_TRY(dealFor(epoch, stop));
        const std::uint64_t batches = sampling_.batchesOf(dealt_->deal.sampleCount());
        if (batch - dealt_->batchesBefore < batches) return BatchPosition{epoch, batch - dealt_->batchesBefore};
        if (batches > 0) last = {epoch, batches - 1};
    }
    return last;
}

Result<bool> Sampler::isAlwaysEmpty(const std::stop_token& stop) {
    LS_ASSIGN(const std::uint64_t size, waitForSize(dataset_, stop));
    if (!sampling_.dealsShardsToRanks()) return sampling_.batchesPerEpoch(size) == 0;
    if (!dealt_) LS_TRY(dealFor(0, stop));
    return sampling_.batchesOf(sampling_.shuffle ? dealt_->deal.mostSamples() : dealt_->deal.sampleCount()) == 0;
}

Result<void> Sampler::dealFor(std::uint32_t epoch, const std::stop_token& stop) {
    if (!dealt_) {
        LS_ASSIGN(ShardDeal deal, firstDeal(dataset_, sampling_, stop));
        dealt_.emplace(DealtEpoch{std::move(deal)});
    } else if (epoch < dealt_->epoch) {
        dealt_->deal.reset();
        dealt_->epoch = 0;
        dealt_->batchesBefore = 0;
    }
    while (dealt_->epoch < epoch) {
        if (stop.stop_requested()) return fail(stoppedError());
        dealt_->batchesBefore += sampling_.batchesOf(dealt_->deal.sampleCount());
        ++dealt_->epoch;
        if (sampling_.shuffle) dealt_->deal.reshuffle(sampling_.seed + dealt_->epoch);
    }
    return {};
}

}  // namespace loaderscope::inline engine
