#pragma once

#include "core/datasets/dataset.h"

namespace loaderscope::inline datasets {

/// Name order, with runs of digits compared as numbers: part-2 comes before part-10.
bool naturalLess(std::string_view left, std::string_view right);

/// The name with each run of digits replaced by '#', which the shards of one set have in common.
std::string namePattern(std::string_view name);

/// The paths that "train-{000..015}.tfrecord" or "{a,b}.npy" stands for, in the order written.
Result<std::vector<std::string>> expandBraces(const std::string& pattern);

/// Whether the name is "part-N".
bool isPartName(std::string_view name);
/// Whether the name ends in "-N-of-M".
bool endsInShardCount(std::string_view name);

/// `reason` completes "the shard is missing, though ...".
Error missingShard(const std::filesystem::path& path, std::string_view reason);
/// The shards that "-N-of-M" promises, or that the numbering of "part-N" or "data_batch_N" skips, and that `names`
/// lacks.
std::vector<Error> findMissingShards(const std::filesystem::path& folder, const std::vector<std::string>& names);

struct NamedParts {
    std::vector<std::string> names;
    std::vector<Error> missing;  ///< Gaps in the numbering, where no count was given.
};
/// Picks OFRecord parts from `present`, the folder's files. Fails if a part that the options name is not there.
Result<NamedParts> selectParts(const std::filesystem::path& folder, const std::vector<std::string>& present,
                               const PartNaming& naming);

}  // namespace loaderscope::inline datasets
