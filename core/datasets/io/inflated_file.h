#pragma once

#include "core/datasets/io/deflate_inflater.h"
#include "core/datasets/io/read_caches.h"

#include <unordered_map>

namespace loaderscope::inline datasets {

/// How a file's bytes stand for its data.
struct Storage {
    Compression compression = Compression::None;
    std::string encoding;  ///< Of text that is not UTF-8. iconv must know it.
};

/// Random access to what a file inflates to. Any thread may read.
///
/// Inflaters are parked after use and recent output is cached, so reading onwards inflates each byte once. A deflate
/// stream's inflaters leave checkpoints, so a read anywhere inflates from the one before it. Other streams can be
/// entered only at their start. Once reading has had to go back to that, their blocks are kept in a scratch file.
class InflatedFile {
public:
    /// The stream begins at `startBytes`.
    InflatedFile(std::filesystem::path path, Storage storage, ReadCaches& caches, std::uint64_t startBytes = 0);

    /// For a pass over the whole stream, which verifies its checksum.
    std::unique_ptr<Inflater> startInflater();

    /// Like ReadAt. All that inflates is returned before any error is.
    Result<std::size_t> readUpTo(std::uint64_t offsetBytes, std::span<std::byte> into);
    Result<void> readExactly(std::uint64_t offsetBytes, std::span<std::byte> into);

private:
    struct Spilled {
        std::uint64_t offsetBytes = 0;
        std::size_t sizeBytes = 0;
    };
    struct Checkpoint {
        InflatePoint point;
        Spilled window;
    };

    bool hasCheckpoints() const;
    std::unique_ptr<DeflateInflater> startDeflateInflater();
    void considerCheckpoint(const InflatePoint& point, const DeflateInflater& inflater);
    Checkpoint checkpointBefore(std::uint64_t offsetBytes);
    Result<std::unique_ptr<Inflater>> inflaterBefore(std::uint64_t offsetBytes);
    void considerSpilling(std::uint64_t number, ByteSpan block);
    std::optional<Bytes> spilledBlock(std::uint64_t number);
    Result<std::shared_ptr<const Bytes>> block(std::uint64_t number);

    const std::filesystem::path path_;
    const Storage storage_;
    const std::uint64_t startBytes_;
    ReadCaches& caches_;
    std::mutex mutex_;
    std::vector<Checkpoint> checkpoints_{1};  ///< The first stands for the start of the file.
    std::uint64_t blocksPassed_ = 0;
    bool isSpilling_ = false;
    std::unordered_map<std::uint64_t, Spilled> spilledBlocks_;
};

}  // namespace loaderscope::inline datasets
