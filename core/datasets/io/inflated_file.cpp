#include "core/datasets/io/inflated_file.h"

#include "core/datasets/input_limits.h"

#include <algorithm>
#include <zstd.h>

namespace loaderscope::inline datasets {
namespace {

constexpr std::uint64_t inflatedBlockBytes = 64 * KiB;
constexpr std::uint64_t checkpointSpacingBytes = MiB;

}  // namespace

InflatedFile::InflatedFile(std::filesystem::path path, Storage storage, ReadCaches& caches, std::uint64_t startBytes)
    : path_(std::move(path)), storage_(std::move(storage)), startBytes_(startBytes), caches_(caches) {}

bool InflatedFile::hasCheckpoints() const {
    return storage_.encoding.empty() && storage_.compression != Compression::Zstd;
}

std::unique_ptr<DeflateInflater> InflatedFile::startDeflateInflater() {
    auto inflater = std::make_unique<DeflateInflater>(
        caches_.readerOf(path_, startBytes_),
        hasCheckpoints() ? std::bind_front(&InflatedFile::considerCheckpoint, this) : DeflateInflater::PointHandler());
    if (storage_.compression == Compression::Deflate) inflater->expectBareStream();
    return inflater;
}

std::unique_ptr<Inflater> InflatedFile::startInflater() {
    ReadAt input = caches_.readerOf(path_, startBytes_);
    if (storage_.compression != Compression::None) {
        std::unique_ptr<Inflater> inflater =
            storage_.compression == Compression::Zstd ? makeZstdInflater(input) : startDeflateInflater();
        if (storage_.encoding.empty()) return inflater;
        input = std::bind_front(&Inflater::readAt, std::shared_ptr(std::move(inflater)));
    }
    // The name has been tried, so only a lack of memory can fail it.
    Result<std::unique_ptr<Inflater>> transcoder = makeTranscoder(std::move(input), storage_.encoding);
    if (!transcoder) throw std::bad_alloc();
    return std::move(*transcoder);
}

void InflatedFile::considerCheckpoint(const InflatePoint& point, const DeflateInflater& inflater) {
    const std::scoped_lock lock(mutex_);
    const InflatePoint& last = checkpoints_.back().point;
    const Bytes::size_type leastInput = 64 * KiB;  // So that the windows of very compressible data cannot outgrow it.
    if (point.outputBytes < last.outputBytes + checkpointSpacingBytes ||
        point.inputBytes < last.inputBytes + leastInput)
        return;
    const Bytes window = inflater.window();
    // Without room for the window, reads are slower but as right.
    if (const auto offset = caches_.spill(window)) checkpoints_.push_back({point, {*offset, window.size()}});
}

InflatedFile::Checkpoint InflatedFile::checkpointBefore(std::uint64_t offsetBytes) {
    const std::scoped_lock lock(mutex_);
    return *std::prev(std::ranges::partition_point(
        checkpoints_, [&](const Checkpoint& checkpoint) { return checkpoint.point.outputBytes <= offsetBytes; }));
}

Result<std::unique_ptr<Inflater>> InflatedFile::inflaterBefore(std::uint64_t offsetBytes) {
    const Checkpoint checkpoint = checkpointBefore(offsetBytes);
    if (auto parked = caches_.takeInflater(this, checkpoint.point.outputBytes, offsetBytes)) return parked;
    if (checkpoint.point.outputBytes == 0) {
        const std::scoped_lock lock(mutex_);
        isSpilling_ |= !hasCheckpoints() && offsetBytes >= checkpointSpacingBytes &&
                       offsetBytes < blocksPassed_ * inflatedBlockBytes;
        return startInflater();
    }
    std::unique_ptr<DeflateInflater> inflater = startDeflateInflater();
    Bytes window(checkpoint.window.sizeBytes);
    LS_TRY(caches_.readSpilled(checkpoint.window.offsetBytes, window));
    LS_TRY(inflater->resume(checkpoint.point, window, storage_.compression));
    return inflater;
}

void InflatedFile::considerSpilling(std::uint64_t number, ByteSpan block) {
    std::unique_lock lock(mutex_);
    blocksPassed_ = std::max(blocksPassed_, number + 1);
    if (!isSpilling_ || spilledBlocks_.contains(number) || caches_.spilledBytes() >= limits::tableScratchBytes) return;
    lock.unlock();
    Bytes packed(ZSTD_compressBound(block.size()));
    const std::size_t packedBytes = ZSTD_compress(packed.data(), packed.size(), block.data(), block.size(), 1);
    if (ZSTD_isError(packedBytes)) return;
    // Without room, reads are slower but as right.
    const Result<std::uint64_t> offset = caches_.spill(ByteSpan(packed).first(packedBytes));
    lock.lock();
    if (offset) spilledBlocks_[number] = {*offset, packedBytes};
}

std::optional<Bytes> InflatedFile::spilledBlock(std::uint64_t number) {
    std::unique_lock lock(mutex_);
    const auto found = spilledBlocks_.find(number);
    if (found == spilledBlocks_.end()) return std::nullopt;
    const Spilled spilled = found->second;
    lock.unlock();
    Bytes packed(spilled.sizeBytes);
    Bytes block(inflatedBlockBytes);
    if (!caches_.readSpilled(spilled.offsetBytes, packed)) return std::nullopt;
    const std::size_t blockBytes = ZSTD_decompress(block.data(), block.size(), packed.data(), packed.size());
    if (ZSTD_isError(blockBytes)) return std::nullopt;
    block.resize(blockBytes);
    return block;
}

Result<std::shared_ptr<const Bytes>> InflatedFile::block(std::uint64_t number) {
    if (auto cached = caches_.findBlock({this, number})) return cached;
    if (std::optional<Bytes> spilled = spilledBlock(number))
        return caches_.keepBlock({this, number}, std::move(*spilled));
    LS_ASSIGN(auto inflater, inflaterBefore(number * inflatedBlockBytes));
    // The blocks on the way are kept too: other threads are likely to be reading just behind this one.
    for (std::uint64_t next = (inflater->position() + inflatedBlockBytes - 1) / inflatedBlockBytes;; ++next) {
        Bytes bytes(inflatedBlockBytes);
        LS_ASSIGN(const std::size_t count, inflater->readAt(next * inflatedBlockBytes, bytes));
        bytes.resize(count);
        considerSpilling(next, bytes);
        auto kept = caches_.keepBlock({this, next}, std::move(bytes));
        if (count < inflatedBlockBytes) return next == number ? kept : std::make_shared<const Bytes>();
        if (next == number) {
            caches_.parkInflater(this, std::move(inflater));
            return kept;
        }
    }
}

Result<std::size_t> InflatedFile::readUpTo(std::uint64_t offsetBytes, std::span<std::byte> into) {
    std::size_t done = 0;
    while (done < into.size()) {
        const auto bytes = block((offsetBytes + done) / inflatedBlockBytes);
        if (!bytes && done == 0) return fail(bytes.error());
        const std::size_t start = (offsetBytes + done) % inflatedBlockBytes;
        if (!bytes || start >= (*bytes)->size()) break;
        const std::size_t count = std::min(into.size() - done, (*bytes)->size() - start);
        std::memcpy(&into[done], (*bytes)->data() + start, count);
        done += count;
    }
    return done;
}

Result<void> InflatedFile::readExactly(std::uint64_t offsetBytes, std::span<std::byte> into) {
    LS_ASSIGN(const std::size_t count, readUpTo(offsetBytes, into));
    if (count == into.size()) return {};
    return fail(
        {.cause = "the compressed stream ends before this sample does: the file is damaged, or has shrunk or changed",
         .fix = "wait until nothing else is writing the file, then open it again",
         .kind = ErrorKind::Damaged});
}

}  // namespace loaderscope::inline datasets
