#pragma once

#include "core/datasets/io/read_caches.h"

namespace loaderscope::inline datasets {

/// Random access to what a gzip or zlib file inflates to. Any thread may read.
///
/// Every inflater leaves checkpoints where it is the first to pass, so a read anywhere inflates from the checkpoint
/// before it. Inflaters are parked after use and recent output is cached, so reading onwards inflates each byte once.
class InflatedFile {
public:
    /// The stream begins at `startBytes`.
    InflatedFile(std::filesystem::path path, Compression compression, ReadCaches& caches, std::uint64_t startBytes = 0);

    /// For a pass over the whole stream, which verifies its checksum.
    std::unique_ptr<Inflater> startInflater();
    /// Like ReadAt. All that inflates is returned before any error is.
    Result<std::size_t> readUpTo(std::uint64_t offsetBytes, std::span<std::byte> into);
    Result<void> readExactly(std::uint64_t offsetBytes, std::span<std::byte> into);

private:
    struct Checkpoint {
        InflatePoint point;
        std::uint64_t windowOffset = 0;  ///< Where the window was spilled.
        std::size_t windowBytes = 0;
    };

    void considerCheckpoint(const InflatePoint& point, const Inflater& inflater);
    Checkpoint checkpointBefore(std::uint64_t offsetBytes);
    Result<std::unique_ptr<Inflater>> inflaterBefore(std::uint64_t offsetBytes);
    Result<std::shared_ptr<const Bytes>> block(std::uint64_t number);

    const std::filesystem::path path_;
    const Compression compression_;
    const std::uint64_t startBytes_;
    ReadCaches& caches_;
    std::mutex mutex_;
    std::vector<Checkpoint> checkpoints_{1};  ///< The first stands for the start of the file.
};

}  // namespace loaderscope::inline datasets
