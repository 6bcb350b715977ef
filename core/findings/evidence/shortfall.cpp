#include "core/findings/evidence/shortfall.h"

#include "core/base/units.h"
#include "core/findings/rule.h"

#include <algorithm>
#include <set>

namespace loaderscope::inline findings {
namespace {

std::uint64_t afterDropLast(std::uint64_t samples, const event::LoaderCreated& loader) {
    return loader.dropLast && loader.batchSize > 0 ? samples - samples % loader.batchSize : samples;
}

/// Absent where the pass promised no number of samples.
std::optional<std::uint64_t> samplesPromised(const event::EpochBegan& start, const event::LoaderCreated& loader) {
    if (start.samples) return afterDropLast(*start.samples, loader);
    // These take each sample once. They ask for the dataset's length only after the epoch has begun.
    const bool takesAll = (loader.sampler == "SequentialSampler" || loader.sampler == "RandomSampler") &&
                          loader.repetition == Repetition::AtMostOnce;
    if (takesAll && loader.datasetSize) return afterDropLast(*loader.datasetSize, loader);
    if (!loader.sampler.empty()) return std::nullopt;
    const std::optional<std::uint64_t> batches = loader.batchSize > 0 ? start.batches : std::nullopt;
    if (loader.worldSize > 1 || !loader.datasetSize) {
        // Ranks that take whole shards have unequal shares, so only the count of batches is a promise.
        if (!batches || *batches == 0) return batches;
        return loader.dropLast ? *batches * loader.batchSize : (*batches - 1) * loader.batchSize + 1;
    }
    const std::uint64_t all = afterDropLast(*loader.datasetSize, loader);
    return batches && *batches <= all / loader.batchSize ? *batches * loader.batchSize : all;
}

}  // namespace

Shortfall::Shortfall(const LedgerEpoch& finished, const LoaderGroups& loaders) : epoch(finished.number) {
    const event::LoaderCreated& first = loaders[finished.group].declared;
    bool isAllKnown = finished.passes.size() >= first.worldSize;
    std::set<std::uint64_t> parts;
    for (const auto& [id, pass] : finished.passes) {
        const event::LoaderCreated& loader = loaders[id].declared;
        if (!loader.isStream) addPromise(pass, loader);
        isAllKnown &=
            loader.datasetHash == first.datasetHash && loader.datasetSize == first.datasetSize && pass.isWhole();
        delivered += pass.samples + pass.failed.size();
        if (loader.partHash != 0) parts.insert(loader.partHash);
        sizeOfParts += loader.datasetSize.value_or(0);
        batches += pass.batches;
        oneStep += pass.largestBatch;
        hasFailures |= !pass.failed.empty();
        if (pass.latest.sequence > at.sequence) at = pass.latest;
    }
    if (parts.size() < std::max(first.worldSize, 2U)) sizeOfParts = 0;
    constexpr std::size_t openingSamples = 20;
    for (const LedgerEntry& entry : finished.passes.begin()->second.entries) {
        if (opening.size() == openingSamples) break;
        opening.push_back(entry.asked);
    }
    const std::optional<std::uint64_t> streamLength = finished.passes.begin()->second.start.samples;
    if (first.isStream && streamLength && finished.passes.size() >= first.worldSize) {
        // Its length may be one rank's or that of all. Each worker may drop a batch, and ranks are cut to one size.
        const bool mayDrop = first.dropLast || first.worldSize > 1;
        const std::uint64_t excused = mayDrop ? oneStep * std::max(first.workers, 1U) - 1 : 0;
        hasPromise = true;
        expected = *streamLength;
        undelivered = delivered == 0 || delivered + excused < expected ? expected - delivered : 0;
    }
    if (!first.isStream && isAllKnown && first.datasetSize) findUnseen(finished, *first.datasetSize);
}

void Shortfall::addPromise(const LedgerPass& pass, const event::LoaderCreated& loader) {
    const std::optional<std::uint64_t> promised = samplesPromised(pass.start, loader);
    hasPromise |= promised || (pass.start.batches && !loader.sampler.empty());
    promisedBatches += pass.start.batches.value_or(0);
    expected += promised.value_or(0);
    // A failed sample has a finding of its own.
    undelivered += promised.value_or(0) - std::min(promised.value_or(0), pass.samples + pass.failed.size());
}

void Shortfall::findUnseen(const LedgerEpoch& finished, std::uint64_t size) {
    constexpr std::uint64_t maxTrackedSamples = 1U << 24;
    if (size > maxTrackedSamples) return;
    std::vector<bool> seen(size);
    std::set<std::uint64_t> keys;
    for (const auto& [id, pass] : finished.passes) {
        for (const LedgerEntry& entry : pass.entries) {
            const bool isIndex = !entry.isKeyed && entry.asked < size;
            hasRepeats |= isIndex ? bool{seen[entry.asked]} : !keys.insert(entry.asked).second;
            isOfSubset |= isIndex && entry.asked != entry.sample;
            if (isIndex) seen[entry.asked] = true;
        }
        for (const std::uint64_t sample : pass.failed) {
            if (sample < size && !isOfSubset) seen[sample] = true;
        }
    }
    const auto count = static_cast<std::uint64_t>(std::count(seen.begin(), seen.end(), false));
    unseen = count - std::min<std::uint64_t>(count, keys.size());
    if (!keys.empty()) return;
    std::set<std::uint64_t> steps;
    for (std::uint64_t sample = 0; sample < size && unseenSamples.size() < Rule::maxListedSamples; ++sample) {
        if (seen[sample]) continue;
        if (!unseenSamples.empty()) steps.insert(sample - unseenSamples.back());
        unseenSamples.push_back(sample);
    }
    if (steps.size() != 1 || count < 3) return;
    pattern = *steps.begin() > 1                      ? "one in every " + formatCount(*steps.begin())
              : unseenSamples.front() + count == size ? "the last " + formatCount(count)
                                                      : "one unbroken run";
}

}  // namespace loaderscope::inline findings
