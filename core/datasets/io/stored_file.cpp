#include "core/datasets/io/stored_file.h"

namespace loaderscope::inline datasets {

StoredFile::Pass::Pass(const StoredFile& file)
    : file_(file), inflater_(file.inflated_ ? file.inflated_->startInflater() : nullptr) {}

Result<std::size_t> StoredFile::Pass::readAt(std::uint64_t offsetBytes, std::span<std::byte> into) {
    if (!inflater_) return file_.readUpTo(offsetBytes, into);
    if (offsetBytes >= inflater_->position()) return inflater_->readAt(offsetBytes, into);
    return file_.readUpTo(offsetBytes, into.first(std::min(into.size(), inflater_->position() - offsetBytes)));
}

std::uint64_t StoredFile::Pass::consumedBytes(std::uint64_t offsetBytes) const {
    return inflater_ ? inflater_->consumedBytes() : offsetBytes;
}

StoredFile::StoredFile(std::filesystem::path path, Storage storage, ReadCaches& caches, std::uint64_t startBytes)
    : path_(std::move(path)), startBytes_(startBytes), caches_(&caches) {
    if (storage.compression != Compression::None || !storage.encoding.empty())
        inflated_ = std::make_unique<InflatedFile>(path_, std::move(storage), caches, startBytes);
}

std::optional<std::uint64_t> StoredFile::placeOf(std::uint64_t offsetBytes) const {
    return inflated_ ? std::nullopt : std::optional(startBytes_ + offsetBytes);
}

Result<std::size_t> StoredFile::readUpTo(std::uint64_t offsetBytes, std::span<std::byte> into) const {
    if (inflated_) return inflated_->readUpTo(offsetBytes, into);
    LS_ASSIGN(const auto file, caches_->open(path_));
    return file->readUpTo(startBytes_ + offsetBytes, into);
}

Result<void> StoredFile::readExactly(std::uint64_t offsetBytes, std::span<std::byte> into) const {
    return inflated_ ? inflated_->readExactly(offsetBytes, into)
                     : caches_->readExactly(path_, startBytes_ + offsetBytes, into);
}

ReadAt StoredFile::reader(std::uint64_t startBytes) const {
    return [this, startBytes](std::uint64_t offsetBytes, std::span<std::byte> into) {
        return readUpTo(startBytes + offsetBytes, into);
    };
}

}  // namespace loaderscope::inline datasets
