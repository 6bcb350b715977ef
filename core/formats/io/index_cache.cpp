#include "core/formats/io/index_cache.h"

#include "core/base/atomic_file.h"
#include "core/base/locations.h"

#include <fmt/format.h>
#include <xxhash.h>

// An entry is the offsets, then a checksum that is seeded with the indexed file's stamp.

namespace loaderscope {

namespace fs = std::filesystem;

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
    return offsets;
}

void IndexCache::store(const std::vector<std::uint64_t>& offsets) const {
    std::error_code ignored;
    fs::create_directories(entry_.parent_path(), ignored);
    const std::uint64_t checksum = checksumOf(offsets);
    auto file = AtomicFile::create(entry_);
    if (file && file->append(std::as_bytes(std::span(offsets))) && file->append(std::as_bytes(std::span(&checksum, 1))))
        std::ignore = file->commitWithoutSync();
}

}  // namespace loaderscope
