#include "core/datasets/io/read_caches.h"

#include "core/base/locations.h"

namespace loaderscope::inline datasets {

namespace fs = std::filesystem;

Result<std::shared_ptr<const File>> ReadCaches::open(const fs::path& path) {
    if (auto file = files_.find(path.native())) return file;
    LS_ASSIGN(File file, File::openForReading(path));
    return files_.insert(path.native(), std::move(file), 1);
}

Result<void> ReadCaches::readExactly(const fs::path& path, std::uint64_t offsetBytes, std::span<std::byte> into) {
    LS_ASSIGN(const auto file, open(path));
    return file->readExactly(offsetBytes, into);
}

ReadAt ReadCaches::readerOf(fs::path path, std::uint64_t startBytes) {
    return [this, path = std::move(path), startBytes](std::uint64_t offsetBytes,
                                                      std::span<std::byte> into) -> Result<std::size_t> {
        LS_ASSIGN(const auto file, open(path));
        return file->readUpTo(startBytes + offsetBytes, into);
    };
}

std::shared_ptr<const Bytes> ReadCaches::keepBlock(const BlockKey& key, Bytes block) {
    constexpr std::uint64_t bookkeepingBytes = 256;
    const std::uint64_t weight = block.capacity() + bookkeepingBytes;
    return blocks_.insert(key, std::move(block), weight);
}

void ReadCaches::parkInflater(const void* owner, std::unique_ptr<Inflater> inflater) {
    constexpr std::size_t mostParked = 64;
    constexpr std::uint64_t mostParkedBytes = 256 * MiB;
    const std::scoped_lock lock(mutex_);
    std::uint64_t heldBytes = inflater->memoryBytes();
    for (const auto& [other, parked] : parked_) heldBytes += parked->memoryBytes();
    for (; !parked_.empty() && (parked_.size() == mostParked || heldBytes > mostParkedBytes); parked_.pop_front())
        heldBytes -= parked_.front().second->memoryBytes();
    parked_.emplace_back(owner, std::move(inflater));
}

std::unique_ptr<Inflater> ReadCaches::takeInflater(const void* owner, std::uint64_t first, std::uint64_t last) {
    const std::scoped_lock lock(mutex_);
    auto best = parked_.end();
    for (auto entry = parked_.begin(); entry != parked_.end(); ++entry) {
        const std::uint64_t position = entry->second->position();
        if (entry->first != owner || position < first || position > last) continue;
        best = entry;
        first = position;
    }
    if (best == parked_.end()) return nullptr;
    std::unique_ptr<Inflater> taken = std::move(best->second);
    parked_.erase(best);
    return taken;
}

Result<std::uint64_t> ReadCaches::spill(ByteSpan bytes) {
    const std::scoped_lock lock(mutex_);
    if (!scratch_) {
        LS_ASSIGN(scratch_, File::createScratch(scratchFolder()));
    }
    LS_TRY(scratch_->write(spilledBytes_, bytes));
    return std::exchange(spilledBytes_, spilledBytes_ + bytes.size());
}

Result<void> ReadCaches::readSpilled(std::uint64_t offsetBytes, std::span<std::byte> into) const {
    const std::scoped_lock lock(mutex_);
    return scratch_->readExactly(offsetBytes, into);
}

}  // namespace loaderscope::inline datasets
