#include "core/trace/file/trace_writer.h"

#include "core/base/atomic_file.h"
#include "core/base/locations.h"
#include "core/base/same_file.h"
#include "core/trace/file/copying.h"
#include "core/trace/file/event_packing.h"

#include <algorithm>
#include <cerrno>
#include <fcntl.h>
#include <unistd.h>

namespace loaderscope::inline trace {
namespace {

constexpr std::size_t chunkTargetBytes = 128 * KiB;
/// Bounds what a killed run loses while events keep coming.
constexpr std::int64_t chunkTargetNs = 500'000'000;
constexpr std::uint64_t eventsPerHistoryChunk = 1 << 17;

/// A checkpointed node takes as much room as six packed events. Checkpoints are a small share of the file where a
/// replay between two is quick anyway, and never more than a fixed share, however large the state grows.
std::uint64_t eventsPerCheckpoint(std::uint64_t nodes) {
    constexpr std::uint64_t quickReplayEvents = 1 << 16;
    return std::max(std::clamp<std::uint64_t>(64 * nodes, 8192, quickReplayEvents), 4 * nodes);
}

constexpr TraceFileHeader fileHeader;
ByteSpan fileHeaderBytes() {
    return std::as_bytes(std::span(&fileHeader, 1));
}

}  // namespace

Result<std::unique_ptr<TraceWriter>> TraceWriter::create(const std::filesystem::path& path) {
    LS_ASSIGN(AtomicFile fresh, AtomicFile::create(path));
    LS_TRY(fresh.append(fileHeaderBytes()));
    LS_ASSIGN(File file, fresh.commit());
    return std::make_unique<TraceWriter>(std::move(file));
}

Result<std::unique_ptr<TraceWriter>> TraceWriter::createScratch() {
    LS_ASSIGN(File file, File::createScratch(scratchFolder()));
    LS_TRY(file.write(0, fileHeaderBytes()));
    return std::make_unique<TraceWriter>(std::move(file));
}

TraceWriter::TraceWriter(File fileWithHeader)
    : file_(std::move(fileWithHeader)), pending_(std::make_unique<EventPacker>()) {}

TraceWriter::~TraceWriter() {
    if (status_) reportIfFailed(flush());
}

void TraceWriter::append(const Event& event) {
    const std::lock_guard lock(mutex_);
    if (!status_ || finished_) return;
    if (state_ != &ownState_ && state_->eventCount == written_ + pending_->count()) {
        ownState_ = *state_;
        state_ = &ownState_;
    }
    if (state_ == &ownState_) ownState_.apply(event);
    pending_->add(event);
    historyWriter_.add(event, *state_);
    if (state_->eventCount == written_ + 1) pendingSinceNs_ = state_->now.timeNs;
    const bool isDue = isFollowed_ && state_->now.timeNs - pendingSinceNs_ >= chunkTargetNs;
    if (isDue || pending_->sizeBytes() >= chunkTargetBytes) writePending();
}

Result<void> TraceWriter::flush() {
    const std::lock_guard lock(mutex_);
    writePending();
    return status_;
}

Result<void> TraceWriter::finish(const std::optional<Verdict>& verdict) {
    const std::lock_guard lock(mutex_);
    writePending();
    if (std::exchange(finished_, true)) return status_;
    if (historyWriter_.first() > 0) writeHistoryChunk(verdict);
    writeChunk(packChunk(ChunkKind::End, written_, 0, ""));
    return status_;
}

Result<void> TraceWriter::moveTo(const std::filesystem::path& path) {
    const std::lock_guard lock(mutex_);
    writePending();
    if (isAtItsPath()) {
        if (::fsync(file_.descriptor()) != 0 || ::rename(file_.path().c_str(), path.c_str()) != 0)
            return fail(systemError("replace it", path, errno));
        file_.noteRenamed(path);
        return {};
    }
    LS_ASSIGN(AtomicFile copy, AtomicFile::create(path));
    LS_TRY(appendStartOf(file_, sizeBytes_, copy));
    LS_ASSIGN(file_, copy.commit());
    return {};
}

bool TraceWriter::isAtItsPath() const {
    return isStillAtItsPath(file_);
}

Result<void> TraceWriter::sync() const {
    if (::fdatasync(file_.descriptor()) != 0) return fail(systemError("write it", file_.path(), errno));
    if (TraceFileHeader stored;
        !file_.readExactly(0, std::as_writable_bytes(std::span(&stored, 1))) || stored.magic != fileHeader.magic)
        return fail({.cause = "something else has written over it",
                     .fix = "give the trace a name of its own",
                     .file = file_.path()});
    return {};
}

Result<File> TraceWriter::reopen() const {
    return file_.duplicate();
}

void TraceWriter::writePending() {
    if (pending_->count() == 0) return;
    writeChunk(pending_->takeChunk(written_));
    written_ = state_->eventCount;
    if (written_ - historyWriter_.first() >= eventsPerHistoryChunk) writeHistoryChunk({});
    if (written_ - lastCheckpoint_ < eventsPerCheckpoint(state_->blocks.size() + state_->objects.size())) return;
    lastCheckpoint_ = written_;
    // A reader that starts from the checkpoint then unpacks nothing that lies before it.
    pending_->endSeries();
    if (const std::optional<Result<Bytes>> checkpoint = checkpoints_.pack(*state_)) writeChunk(*checkpoint);
}

/// It only saves a reader time, so one that is too large is left out.
void TraceWriter::writeHistoryChunk(const std::optional<Verdict>& verdict) {
    const std::vector<std::string> parts = historyWriter_.take(*state_, verdict);
    std::size_t bytes = 0;
    for (const std::string& part : parts) bytes += part.size();
    if (bytes <= maxChunkBytes)
        writeChunk(
            packChunk(ChunkKind::HistoryChunk, written_, 0, std::vector<std::string_view>(parts.begin(), parts.end())));
}

void TraceWriter::writeChunk(const Result<Bytes>& chunk) {
    if (!status_) return;
    status_ = chunk ? file_.write(sizeBytes_, *chunk) : fail(chunk.error());
    if (status_) {
        sizeBytes_ += chunk->size();
    } else if (chunk) {
        const auto number = static_cast<std::uint32_t>(errno);
        std::ignore = file_.write(offsetof(TraceFileHeader, writeError), std::as_bytes(std::span(&number, 1)));
    }
}

}  // namespace loaderscope::inline trace
