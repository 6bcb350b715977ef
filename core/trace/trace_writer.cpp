#include "core/trace/trace_writer.h"

#include "core/base/atomic_file.h"
#include "core/base/locations.h"
#include "core/events/codec.h"
#include "core/events/event.h"
#include "core/trace/checkpoint.h"

#include <cerrno>
#include <fcntl.h>
#include <unistd.h>

namespace loaderscope {
namespace {

constexpr std::size_t chunkTargetBytes = 128 * KiB;
/// Bounds what a killed run loses while events keep coming.
constexpr std::int64_t chunkTargetNs = 500'000'000;
constexpr std::uint64_t minEventsPerCheckpoint = 8192;
/// Keeps checkpoints a fixed share of the file, however large the state grows.
constexpr std::uint64_t eventsPerCheckpointedNode = 4;

constexpr TraceFileHeader fileHeader;
ByteSpan fileHeaderBytes() {
    return std::as_bytes(std::span(&fileHeader, 1));
}

Result<Descriptor> duplicate(const File& file) {
    Descriptor copy(::fcntl(file.descriptor(), F_DUPFD_CLOEXEC, 0));
    if (!copy) return fail(systemError("open it again", file.path(), errno));
    return copy;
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

TraceWriter::TraceWriter(File fileWithHeader) : file_(std::move(fileWithHeader)) {}

TraceWriter::~TraceWriter() {
    if (status_) reportIfFailed(flush());
}

void TraceWriter::append(const Event& event) {
    const std::lock_guard lock(mutex_);
    if (!status_ || finished_) return;
    encodeRecord(event, pending_);
    state_.apply(event);
    if (state_.eventCount == written_ + 1) pendingSinceNs_ = state_.now.timeNs;
    if (pending_.size() >= chunkTargetBytes || state_.now.timeNs - pendingSinceNs_ >= chunkTargetNs) writePending();
}

Result<void> TraceWriter::flush() {
    const std::lock_guard lock(mutex_);
    writePending();
    return status_;
}

Result<void> TraceWriter::finish() {
    const std::lock_guard lock(mutex_);
    writePending();
    if (!std::exchange(finished_, true)) writeChunk(ChunkKind::End, 0, {});
    return status_;
}

Result<void> TraceWriter::moveTo(const std::filesystem::path& path) {
    LS_TRY(flush());
    LS_ASSIGN(Descriptor copy, duplicate(file_));
    if (::fsync(copy.get()) != 0 || ::rename(file_.path().c_str(), path.c_str()) != 0)
        return fail(systemError("replace it", path, errno));
    const std::lock_guard lock(mutex_);
    file_ = File(std::move(copy), path);
    return {};
}

Result<File> TraceWriter::reopen() const {
    LS_ASSIGN(Descriptor copy, duplicate(file_));
    return File(std::move(copy), file_.path());
}

void TraceWriter::writePending() {
    if (pending_.empty()) return;
    writeChunk(ChunkKind::Events, static_cast<std::uint32_t>(state_.eventCount - written_), pending_);
    written_ = state_.eventCount;
    pending_.clear();

    const std::uint64_t nodes = state_.blocks.size() + state_.objects.size();
    if (written_ - lastCheckpoint_ < std::max(minEventsPerCheckpoint, eventsPerCheckpointedNode * nodes)) return;
    lastCheckpoint_ = written_;
    if (const std::string checkpoint = encodeCheckpoint(state_); checkpoint.size() <= maxChunkBytes) {
        writeChunk(ChunkKind::Checkpoint, 0, checkpoint);
    }
}

void TraceWriter::writeChunk(ChunkKind kind, std::uint32_t eventCount, std::string_view payload) {
    if (!status_) return;
    status_ = [&]() -> Result<void> {
        LS_ASSIGN(const Bytes chunk, packChunk(kind, written_, eventCount, payload));
        if (Result<void> written = file_.write(sizeBytes_, chunk); !written) {
            const auto number = static_cast<std::uint32_t>(errno);
            std::ignore = file_.write(offsetof(TraceFileHeader, writeError), std::as_bytes(std::span(&number, 1)));
            return written;
        }
        sizeBytes_ += chunk.size();
        return {};
    }();
}

}  // namespace loaderscope
