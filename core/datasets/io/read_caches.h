#pragma once

#include "core/base/file.h"
#include "core/base/units.h"
#include "core/datasets/io/inflater.h"
#include "core/datasets/io/lru_cache.h"

#include <deque>

namespace loaderscope::inline datasets {

/// Data that took work to get from a file: its owner's address, and the owner's number for it.
using BlockKey = std::pair<const void*, std::uint64_t>;

/// What the shards of one dataset share, so that descriptors and memory are bounded however many there are. Any thread
/// may use it.
class ReadCaches {
public:
    /// The file stays open while the pointer is held, and for as long after as it is among the most recently used.
    Result<std::shared_ptr<const File>> open(const std::filesystem::path& path);
    Result<void> readExactly(const std::filesystem::path& path, std::uint64_t offsetBytes, std::span<std::byte> into);
    /// Counts from `startBytes`, and must not outlive this.
    ReadAt readerOf(std::filesystem::path path, std::uint64_t startBytes = 0);

    std::shared_ptr<const Bytes> findBlock(const BlockKey& key) { return blocks_.find(key); }
    std::shared_ptr<const Bytes> keepBlock(const BlockKey& key, Bytes block);

    void parkInflater(const void* owner, std::unique_ptr<Inflater> inflater);
    /// The owner's furthest parked inflater whose position is from `first` to `last`, or null.
    std::unique_ptr<Inflater> takeInflater(const void* owner, std::uint64_t first, std::uint64_t last);

    /// Moves bytes out of memory, into a scratch file, and returns their offset there.
    Result<std::uint64_t> spill(ByteSpan bytes);
    std::uint64_t spilledBytes() const {
        const std::scoped_lock lock(mutex_);
        return spilledBytes_;
    }
    Result<void> readSpilled(std::uint64_t offsetBytes, std::span<std::byte> into) const;

private:
    LruCache<std::string, File> files_{64};
    LruCache<BlockKey, Bytes> blocks_{64 * MiB};

    mutable std::mutex mutex_;
    std::deque<std::pair<const void*, std::unique_ptr<Inflater>>> parked_;
    std::optional<File> scratch_;
    std::uint64_t spilledBytes_ = 0;
};

}  // namespace loaderscope::inline datasets
