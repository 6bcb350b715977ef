#pragma once

#include "core/datasets/check/notes/check_note.h"
#include "core/datasets/dataset.h"

namespace loaderscope::inline datasets {

/// For a dataset whose index is complete. A short last shard is only a remainder, and a damaged one has its own
/// problem, so neither counts.
std::optional<CheckNote> noteUnevenShards(std::vector<ShardExtent> shards, const std::vector<Error>& problems);

}  // namespace loaderscope::inline datasets
