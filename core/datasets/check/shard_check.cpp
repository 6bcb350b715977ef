#include "core/datasets/check/shard_check.h"

#include <algorithm>
#include <atomic>
#include <map>

namespace loaderscope::inline datasets {
namespace {

ShardCheck soundShard(std::uint64_t samples, const DataFile& file) {
    return {{.totals = {.samples = samples, .bytes = file.stamp.sizeBytes}}};
}

ShardCheck checkByIndex(const DatasetShards& shards, std::size_t shard, const CheckOptions& options,
                        const std::stop_token& stop) {
    ShardCheck check;
    const auto keep = [&](SampleHash hashed) { check.hashes.push_back(hashed); };
    check.tally = tallySamples(*shards.indexOne(shard), options, keep, stop);
    return check;
}

}  // namespace

ShardCheck checkShard(const DatasetShards& shards, std::size_t shard, const CheckOptions& options,
                      const std::stop_token& stop) {
    const auto goOn = [&](std::uint64_t) { return !stop.stop_requested(); };
    const auto samples = options.checksumsOnly ? shards[shard].countSoundSamples(goOn) : std::nullopt;
    return samples ? soundShard(*samples, shards.files()[shard]) : checkByIndex(shards, shard, options, stop);
}

ShardCheckSum::ShardCheckSum(const DatasetShards& shards, const CheckOptions& options)
    : mostListedSamples_(options.mostListedSamples), tally_{.shardProblems = shards.problems()},
      duplicates_(options.mostComparedSamples) {}

void ShardCheckSum::add(ShardCheck check) {
    const std::uint64_t firstSample = firstSamples_.emplace_back(tally_.totals.samples);
    for (const SampleHash hashed : check.hashes) duplicates_.add({hashed.hash, firstSample + hashed.sample});
    tally_.append(std::move(check.tally), mostListedSamples_);
}

CheckReport ShardCheckSum::finish(const DatasetShards& unindexed) && {
    tally_.complete = tally_.complete && firstSamples_.size() == unindexed.size();
    CheckedLayout layout;
    for (std::size_t shard = 0; shard < std::min(firstSamples_.size(), unindexed.files().size()); ++shard) {
        const std::uint64_t end = shard + 1 < firstSamples_.size() ? firstSamples_[shard + 1] : tally_.totals.samples;
        layout.files.push_back({unindexed.files()[shard].path, firstSamples_[shard], end - firstSamples_[shard]});
    }
    std::map<std::size_t, std::shared_ptr<const Dataset>> indexed;
    layout.fileOf = [&](std::uint64_t sample) {
        const auto shard =
            static_cast<std::size_t>(std::ranges::upper_bound(firstSamples_, sample) - firstSamples_.begin() - 1);
        if (!indexed.contains(shard)) indexed[shard] = unindexed.indexOne(shard);
        return indexed[shard]->locate(sample - firstSamples_[shard]).value_or(SampleOrigin{}).file;
    };
    return concludeCheck(std::move(tally_), duplicates_, layout);
}

CheckReport checkChecksums(const DatasetShards& shards, const CheckOptions& options, const std::stop_token& stop) {
    std::vector<std::optional<std::uint64_t>> sound(shards.size());
    std::atomic<std::size_t> next = 0;
    std::atomic<std::uint64_t> samples = 0;
    std::atomic<std::uint64_t> bytes = 0;
    const auto passed = [&](std::uint64_t count) {
        bytes.fetch_add(count, std::memory_order_relaxed);
        return !stop.stop_requested();
    };
    const auto sweep = [&] {
        for (std::size_t shard = next++; shard < shards.size() && !stop.stop_requested(); shard = next++) {
            sound[shard] = shards[shard].countSoundSamples(passed);
            samples += sound[shard].value_or(0);
        }
    };
    const auto total = static_cast<double>(std::max<std::uint64_t>(shards.info().sizeBytes, 1));
    runCheckThreads(options, sweep, [&] {
        if (options.onProgress)
            options.onProgress({.samples = samples, .bytes = bytes, .fraction = static_cast<double>(bytes) / total});
    });
    if (samples == 0) return checkDataset(*shards.indexAll(), options, stop);

    ShardCheckSum sum(shards, options);
    for (std::size_t shard = 0; shard < shards.size() && (sound[shard] || !stop.stop_requested()); ++shard) {
        sum.add(sound[shard] ? soundShard(*sound[shard], shards.files()[shard])
                             : checkByIndex(shards, shard, options, stop));
    }
    // No note of a check of checksums is about a sample, so nothing is indexed again.
    return std::move(sum).finish(shards);
}

}  // namespace loaderscope::inline datasets
