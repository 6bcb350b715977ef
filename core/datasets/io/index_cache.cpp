#include "core/datasets/io/index_cache.h"

#include "core/base/atomic_file.h"
#include "core/base/locations.h"
#include "core/base/units.h"

#include <algorithm>
#include <fmt/format.h>
#include <mutex>
#include <sys/stat.h>
#include <xxhash.h>

// An entry is the offsets, then a checksum that is seeded with the indexed file's stamp. Its time of change is
// that of its last use, since many file systems keep no time of access.

namespace loaderscope::inline datasets {

namespace fs = std::filesystem;

namespace {

constexpr std::uint64_t cacheLimitBytes = 2 * GiB;

std::uint64_t bytesOnDisk(std::uint64_t bytes) {
    constexpr std::uint64_t blockBytes = 4 * KiB;
    return (bytes / blockBytes + 1) * blockBytes;
}

/// Removes the entries that were used longest ago.
void shrinkCache(const fs::path& folder, std::uint64_t toBytes) {
    struct Entry {
        std::pair<std::int64_t, std::int64_t> used;
        std::uint64_t bytes;
        std::string name;
    };
    std::vector<Entry> entries;
    std::error_code failure;
    for (fs::directory_iterator file(folder, failure), end; !failure && file != end; file.increment(failure)) {
        if (struct stat status{}; ::lstat(file->path().c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
            entries.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
                               bytesOnDisk(static_cast<std::uint64_t>(status.st_size)),
                               file->path().filename()});
        }
    }
    std::ranges::sort(entries, std::greater(), &Entry::used);
    for (std::uint64_t total = 0; const Entry& entry : entries) {
        total += entry.bytes;
        if (total > toBytes) fs::remove(folder / entry.name, failure);
    }
}

/// A dataset may have a hundred thousand shards, so one look through the folder makes room for many entries.
bool makeRoomInCache(const fs::path& folder, std::uint64_t bytes) {
    constexpr std::uint64_t roomAtOnceBytes = cacheLimitBytes / 16;
    static std::mutex mutex;
    static std::uint64_t roomBytes = 0;
    if (bytes > cacheLimitBytes) return false;
    const std::lock_guard lock(mutex);
    if (bytes > roomBytes) {
        roomBytes = std::max(bytes, roomAtOnceBytes);
        shrinkCache(folder, cacheLimitBytes - roomBytes);
    }
    roomBytes -= bytes;
    return true;
}

}  // namespace

IndexCache::IndexCache(const fs::path& file, const FileStamp& stamp, std::string_view format) : stamp_(stamp) {
    std::error_code ignored;
    const std::string identity = fs::canonical(file, ignored);
    entry_ =
        cacheFolder() / "index-1" / fmt::format("{:016x}.{}", XXH3_64bits(identity.data(), identity.size()), format);
}

std::uint64_t IndexCache::checksumOf(const std::vector<std::uint64_t>& offsets) const {
    static_assert(std::has_unique_object_representations_v<FileStamp>);
    return XXH3_64bits_withSeed(offsets.data(), std::span(offsets).size_bytes(), XXH3_64bits(&stamp_, sizeof stamp_));
}

std::optional<std::vector<std::uint64_t>> IndexCache::load() const {
    const auto file = File::openForReading(entry_);
    if (!file) return std::nullopt;
    std::vector<std::uint64_t> offsets(file->size().value_or(0) / sizeof(std::uint64_t));
    if (offsets.size() < 2 || !file->readExactly(0, std::as_writable_bytes(std::span(offsets)))) return std::nullopt;
    const std::uint64_t checksum = offsets.back();
    offsets.pop_back();
    if (checksum != checksumOf(offsets)) return std::nullopt;
    ::futimens(file->descriptor(), nullptr);
    return offsets;
}

void IndexCache::store(const std::vector<std::uint64_t>& offsets) const {
    std::error_code ignored;
    fs::create_directories(entry_.parent_path(), ignored);
    const std::uint64_t checksum = checksumOf(offsets);
    if (!makeRoomInCache(entry_.parent_path(), bytesOnDisk(std::span(offsets).size_bytes() + sizeof checksum))) return;
    auto file = AtomicFile::create(entry_);
    if (file && file->append(std::as_bytes(std::span(offsets))) && file->append(std::as_bytes(std::span(&checksum, 1))))
        std::ignore = file->commitWithoutSync();
}

}  // namespace loaderscope::inline datasets
