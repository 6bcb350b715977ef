#pragma once

#include "core/datasets/check/check_tally.h"
#include "core/datasets/opening/sharded_dataset.h"

/// Checks that take a dataset's shards one by one, and come to the same report as checkDataset().
namespace loaderscope::inline datasets {

/// Its samples count from 0.
struct ShardCheck {
    CheckTally tally;
    std::vector<SampleHash> hashes;
};

ShardCheck checkShard(const DatasetShards& shards, std::size_t shard, const CheckOptions& options,
                      const std::stop_token& stop);

/// Adds up the checks of all shards, which come in order.
class ShardCheckSum {
public:
    ShardCheckSum(const DatasetShards& shards, const CheckOptions& options);

    void add(ShardCheck check);
    const CheckProgress& totals() const { return tally_.totals; }
    /// `unindexed` are the same shards, of which it indexes those that a note is about.
    CheckReport finish(const DatasetShards& unindexed) &&;

private:
    std::uint64_t mostListedSamples_;
    CheckTally tally_;
    DuplicateFinder duplicates_;
    std::vector<std::uint64_t> firstSamples_;
};

/// With CheckOptions::checksumsOnly. Each thread takes whole files, and reads a sound one once, with no index.
CheckReport checkChecksums(const DatasetShards& shards, const CheckOptions& options, const std::stop_token& stop = {});

}  // namespace loaderscope::inline datasets
