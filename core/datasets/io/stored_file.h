#pragma once

#include "core/datasets/io/inflated_file.h"

namespace loaderscope::inline datasets {

/// What a file holds from some byte on, inflated if it is compressed. Any thread may read.
class StoredFile {
public:
    /// One reading from front to back, which verifies a compressed stream's checksum. It may look back, at a price.
    class Pass {
    public:
        explicit Pass(const StoredFile& file);

        Result<std::size_t> readAt(std::uint64_t offsetBytes, std::span<std::byte> into);
        /// How much of the file it took to get as far as `offsetBytes`, the place of the last read.
        std::uint64_t consumedBytes(std::uint64_t offsetBytes) const;

    private:
        const StoredFile& file_;
        std::unique_ptr<Inflater> inflater_;
    };

    StoredFile(std::filesystem::path path, Storage storage, ReadCaches& caches, std::uint64_t startBytes = 0);

    const std::filesystem::path& path() const { return path_; }
    bool isCompressed() const { return inflated_ != nullptr; }
    /// Where a byte lies in the file itself; nowhere if it is compressed.
    std::optional<std::uint64_t> placeOf(std::uint64_t offsetBytes) const;

    Result<std::size_t> readUpTo(std::uint64_t offsetBytes, std::span<std::byte> into) const;
    Result<void> readExactly(std::uint64_t offsetBytes, std::span<std::byte> into) const;
    /// Counts from `startBytes`, and must not outlive this.
    ReadAt reader(std::uint64_t startBytes = 0) const;

private:
    std::filesystem::path path_;
    std::uint64_t startBytes_;
    ReadCaches* caches_;
    std::unique_ptr<InflatedFile> inflated_;
};

}  // namespace loaderscope::inline datasets
