#include "core/datasets/io/inflated_file.h"

#include <algorithm>

namespace loaderscope::inline datasets {
namespace {

constexpr std::uint64_t inflatedBlockBytes = 64 * KiB;
constexpr std::uint64_t checkpointSpacingBytes = MiB;

}  // namespace

InflatedFile::InflatedFile(std::filesystem::path path, Compression compression, ReadCaches& caches,
                           std::uint64_t startBytes)
    : path_(std::move(path)), compression_(compression), startBytes_(startBytes), caches_(caches) {}

std::unique_ptr<Inflater> InflatedFile::startInflater() {
    auto inflater = std::make_unique<Inflater>(caches_.readerOf(path_, startBytes_),
                                               std::bind_front(&InflatedFile::considerCheckpoint, this));
    if (compression_ == Compression::Deflate) inflater->expectBareStream();
    return inflater;
}

void InflatedFile::considerCheckpoint(const InflatePoint& point, const Inflater& inflater) {
    const std::scoped_lock lock(mutex_);
    const InflatePoint& last = checkpoints_.back().point;
    const Bytes::size_type leastInput = 64 * KiB;  // So that the windows of very compressible data cannot outgrow it.
    if (point.outputBytes < last.outputBytes + checkpointSpacingBytes ||
        point.inputBytes < last.inputBytes + leastInput)
        return;
    const Bytes window = inflater.window();
    // Without room for the window, reads are slower but as right.
    if (const auto offset = caches_.spill(window)) checkpoints_.push_back({point, *offset, window.size()});
}

InflatedFile::Checkpoint InflatedFile::checkpointBefore(std::uint64_t offsetBytes) {
    const std::scoped_lock lock(mutex_);
    return *std::prev(std::ranges::partition_point(
        checkpoints_, [&](const Checkpoint& checkpoint) { return checkpoint.point.outputBytes <= offsetBytes; }));
}

Result<std::unique_ptr<Inflater>> InflatedFile::inflaterBefore(std::uint64_t offsetBytes) {
    const Checkpoint checkpoint = checkpointBefore(offsetBytes);
    if (auto parked = caches_.takeInflater(this, checkpoint.point.outputBytes, offsetBytes)) return parked;
    auto inflater = startInflater();
    if (checkpoint.point.outputBytes != 0) {
        Bytes window(checkpoint.windowBytes);
        LS_TRY(caches_.readSpilled(checkpoint.windowOffset, window));
        LS_TRY(inflater->resume(checkpoint.point, window, compression_));
    }
    return inflater;
}

Result<std::shared_ptr<const Bytes>> InflatedFile::block(std::uint64_t number) {
    if (auto cached = caches_.findBlock({this, number})) return cached;
    LS_ASSIGN(auto inflater, inflaterBefore(number * inflatedBlockBytes));
    // The blocks on the way are kept too: other threads are likely to be reading just behind this one.
    for (std::uint64_t next = (inflater->position() + inflatedBlockBytes - 1) / inflatedBlockBytes;; ++next) {
        Bytes bytes(inflatedBlockBytes);
        LS_ASSIGN(const std::size_t count, inflater->readAt(next * inflatedBlockBytes, bytes));
        bytes.resize(count);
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
