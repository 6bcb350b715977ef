#pragma once

#include "core/datasets/formats/format.h"

namespace loaderscope::inline datasets {

/// A dataset whose shards have been found, but not indexed. Each shard can be indexed once: with all the others, or as
/// a dataset of its own, whose samples count from 0.
class DatasetShards {
public:
    /// Has the format's reader open the source.
    static Result<DatasetShards> open(const Format& format, DatasetLocation source);
    /// As openDataset() finds them.
    static Result<DatasetShards> open(const std::filesystem::path& path, const OpenOptions& options = {});

    const DatasetInfo& info() const { return info_; }
    /// Shards that are missing or empty.
    const std::vector<Error>& problems() const { return problems_; }
    std::size_t size() const { return shards_.size(); }
    const Shard& operator[](std::size_t shard) const { return *shards_[shard]; }
    /// One for each shard; none for an image folder.
    const std::vector<DataFile>& files() const { return files_; }
    const std::vector<DataFile>& companions() const { return companions_; }

    /// These start indexing, in order, on a thread of the dataset's own.
    std::shared_ptr<const Dataset> indexAll() const;
    std::shared_ptr<const Dataset> indexOne(std::size_t shard) const;

private:
    DatasetShards() = default;

    DatasetInfo info_;
    std::vector<Error> problems_;
    std::vector<DataFile> files_;
    std::vector<DataFile> companions_;
    std::shared_ptr<ReadCaches> caches_;  ///< Before the shards, which use it.
    std::vector<std::shared_ptr<Shard>> shards_;
};

}  // namespace loaderscope::inline datasets
