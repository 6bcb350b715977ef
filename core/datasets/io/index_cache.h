#pragma once

#include "core/datasets/io/listing.h"

namespace loaderscope::inline datasets {

/// Keeps what indexing a file or folder found, such as record offsets, between runs, in cacheFolder(). Past
/// 2 GiB, the entries that were used longest ago make way.
class IndexCache {
public:
    IndexCache(const std::filesystem::path& file, const FileStamp& stamp, std::string_view format);

    /// Nothing if there is no entry, if it is damaged, or if the file has changed since.
    std::optional<std::vector<std::uint64_t>> load() const;
    /// Does nothing where the cache cannot be written: the file is then indexed again next time.
    void store(const std::vector<std::uint64_t>& offsets) const;

private:
    std::uint64_t checksumOf(const std::vector<std::uint64_t>& offsets) const;

    std::filesystem::path entry_;
    FileStamp stamp_;
};

}  // namespace loaderscope::inline datasets
