#pragma once

#include "core/datasets/opening/detection.h"

/// Hive's layout, in which each KEY=VALUE folder gives a field to the rows of the files below it.
namespace loaderscope::inline datasets {

/// The files below the folder's partitions. Empty unless all of `subfolders` are partitions, and of no pictures.
Paths filesInPartitions(const std::filesystem::path& folder, const std::vector<std::string>& subfolders);

/// Gives the fields to the shards, one for each of the source's files. A key whose values are all whole numbers has
/// the type int64. A file's own column of that name wins.
void addPartitionFields(const DatasetLocation& source, std::vector<std::unique_ptr<Shard>>& shards);

}  // namespace loaderscope::inline datasets
