#include "core/trace/file/trace_reader.h"

#include "core/base/atomic_file.h"
#include "core/trace/file/checkpoint.h"
#include "core/trace/file/copying.h"
#include "core/trace/file/event_packing.h"
#include "core/trace/file/history_chunk.h"
#include "core/trace/state/undo_log.h"

#include <algorithm>
#include <fmt/format.h>
#include <sys/stat.h>

namespace loaderscope::inline trace {
namespace {

/// A little over the usual span between two checkpoints, so that stepping back decodes nothing twice.
constexpr std::size_t maxDecodedEvents = 90'000;
/// Far more than a writer puts in one, and few enough to hold decoded.
constexpr std::uint32_t maxEventsInSeries = 1 << 20;

/// In events, of which kept values count as many.
std::size_t weightOf(const std::vector<Event>& events) {
    std::size_t weight = events.size();
    for (const Event& event : events) {
        if (const auto* kept = event.as<event::ContentsKept>()) weight += kept->bytes.size() / KiB;
    }
    return weight;
}

std::optional<TraceFileHeader> readFileHeader(const File& file) {
    TraceFileHeader header;
    const bool whole = file.readExactly(0, std::as_writable_bytes(std::span(&header, 1))).has_value();
    return whole && header.magic == TraceFileHeader{}.magic ? std::optional(header) : std::nullopt;
}

Error malformedAt(const File& file, std::uint64_t offsetBytes, std::string cause) {
    return {.cause = std::move(cause),
            .fix = "copy or record the trace again",
            .kind = ErrorKind::Damaged,
            .file = file.path(),
            .offsetBytes = offsetBytes};
}

}  // namespace

bool looksLikeTrace(const std::filesystem::path& path) {
    if (path.extension() == ".lstrace") return true;
    const Result<File> file = File::openForReading(path);
    return file && readFileHeader(*file);
}

TraceReader::TraceReader(File file, std::uint32_t version) : file_(std::move(file)), version_(version) {}

Result<TraceReader> TraceReader::open(const std::filesystem::path& path) {
    LS_ASSIGN(File file, File::openForReading(path));
    return open(std::move(file));
}

Result<TraceReader> TraceReader::reopen() const {
    LS_ASSIGN(File file, file_.duplicate());
    return open(std::move(file));
}

Result<TraceReader> TraceReader::open(File file) {
    const std::optional<TraceFileHeader> header = readFileHeader(file);
    if (!header) {
        return fail(
            {.cause = file.size().value_or(1) == 0 ? "the file is empty" : "it does not start like a Loaderscope trace",
             .fix = "make a trace with `loaderscope run DATASET -o FILE.lstrace`",
             .kind = ErrorKind::Unsupported,
             .file = file.path(),
             .offsetBytes = 0});
    }
    if (header->version == 0 || header->version > traceFormatVersion) {
        return fail({.cause = fmt::format("the trace has format version {}, and this release reads up to {}",
                                          header->version, traceFormatVersion),
                     .fix = "open it with a newer Loaderscope",
                     .kind = ErrorKind::Unsupported,
                     .file = file.path(),
                     .offsetBytes = offsetof(TraceFileHeader, version)});
    }
    TraceReader reader(std::move(file), header->version);
    reader.refresh();
    return reader;
}

std::uint64_t TraceReader::eventsWithin(std::uint64_t bytes) const {
    const auto beyond = std::ranges::upper_bound(eventChunks_, bytes, {}, &ChunkEntry::offsetBytes);
    if (bytes >= indexedBytes_) return eventCount_;
    return beyond == eventChunks_.begin() ? 0 : std::prev(beyond)->firstSequence;
}

int TraceReader::writeError() const {
    return static_cast<int>(readFileHeader(file_).value_or(TraceFileHeader{}).writeError);
}

bool TraceReader::wasReplaced() const {
    const Result<File> now = File::openForReading(file_.path());
    struct stat ours{};
    struct stat theirs{};
    return now && ::fstat(file_.descriptor(), &ours) == 0 && ::fstat(now->descriptor(), &theirs) == 0 &&
           ours.st_ino != theirs.st_ino;
}

void TraceReader::refresh() {
    // On a shared file system a file's new size can show before its new bytes.
    if (damage_ && file_.size().value_or(0) > bytesAtDamage_) damage_.reset();
    if (!damage_) bytesAtDamage_ = file_.size().value_or(0);
    while (!complete_ && !damage_) {
        const Result<bool> indexed = indexNextChunk();
        if (!indexed) damage_ = indexed.error();
        if (!indexed.value_or(false)) return;
    }
}

Result<bool> TraceReader::indexNextChunk() {
    LS_ASSIGN(const std::optional<StoredChunk> chunk, readChunk(file_, indexedBytes_));
    if (!chunk) return false;
    const ChunkHeader& header = chunk->header;
    if (header.firstSequence != eventCount_) {
        return fail(
            malformedAt(file_, indexedBytes_,
                        fmt::format("a chunk starts at event {} where {} is due", header.firstSequence, eventCount_)));
    }
    using enum ChunkKind;
    const bool hasEvents =
        header.kind == SeriesStart || header.kind == SeriesPart ||
        ((header.kind == Version1Records || header.kind == Version1Columns) && header.eventCount > 0);
    if (hasEvents || header.kind == Checkpoint || header.kind == CheckpointChanges) {
        std::vector<ChunkEntry>& list = hasEvents ? eventChunks_ : checkpoints_;
        const bool needsBase = header.kind == SeriesPart || header.kind == CheckpointChanges;
        if (needsBase && list.empty())
            return fail(malformedAt(file_, indexedBytes_, "a chunk continues one that is not there"));
        const std::uint64_t earlier =
            header.kind == SeriesPart ? eventCount_ - list[list.back().base].firstSequence : 0;
        if (hasEvents && (header.eventCount == 0 || earlier + header.eventCount > maxEventsInSeries))
            return fail(malformedAt(file_, indexedBytes_, "a chunk declares an impossible number of events"));
        list.push_back({indexedBytes_, eventCount_, needsBase ? list.back().base : list.size()});
    }
    if (hasEvents) eventCount_ += header.eventCount;
    if (header.kind == ChunkKind::HistoryChunk) historyOffsets_.push_back(indexedBytes_);
    complete_ = header.kind == ChunkKind::End;
    indexedBytes_ += chunk->bytes.size();
    return true;
}

Result<StoredChunk> TraceReader::reread(std::uint64_t offsetBytes) const {
    LS_ASSIGN(std::optional<StoredChunk> chunk, readChunk(file_, offsetBytes));
    if (!chunk) return fail(malformedAt(file_, offsetBytes, "the file has shrunk since it was opened"));
    return std::move(*chunk);
}

void TraceReader::UnpackerDeleter::operator()(EventUnpacker* unpacker) const {
    std::default_delete<EventUnpacker>()(unpacker);
}

Result<void> TraceReader::enterChunk(Position& position, std::size_t chunk) const {
    const ChunkEntry& entry = eventChunks_[chunk];
    LS_ASSIGN(const StoredChunk stored, reread(entry.offsetBytes));
    if (stored.header.firstSequence != entry.firstSequence)
        return fail(malformedAt(file_, entry.offsetBytes, "the file has changed since it was opened"));
    if (entry.base == chunk) position.unpacker.reset(EventUnpacker::forKind(stored.header.kind).release());
    position.chunk = chunk;
    const Result<void> entered = position.unpacker->enter(stored);
    return entered ? entered : fail(malformedAt(file_, entry.offsetBytes, entered.error().cause));
}

Result<void> TraceReader::unpackNext(Position& position, Event& event) const {
    const Result<void> unpacked = position.unpacker->next(event);
    return unpacked ? unpacked
                    : fail(malformedAt(file_, eventChunks_[position.chunk].offsetBytes, unpacked.error().cause));
}

Result<void> TraceReader::unpackInto(std::vector<Event>& events, std::size_t chunk) {
    // It is put back only if all goes well, as a failure leaves it in the middle of a chunk.
    Position position = std::move(position_);
    const std::size_t base = eventChunks_[chunk].base;
    const bool isOnTheWay = position.unpacker && position.chunk >= base && position.chunk < chunk;
    Event skipped;
    for (std::size_t earlier = isOnTheWay ? position.chunk + 1 : base; earlier < chunk; ++earlier) {
        LS_TRY(enterChunk(position, earlier));
        while (position.unpacker->left() > 0) LS_TRY(unpackNext(position, skipped));
    }
    LS_TRY(enterChunk(position, chunk));
    events.reserve(std::min<std::size_t>(position.unpacker->left(), maxDecodedEvents));
    while (position.unpacker->left() > 0) LS_TRY(unpackNext(position, events.emplace_back()));
    position_ = std::move(position);
    return {};
}

Result<TraceReader::Events> TraceReader::eventsOf(std::size_t chunk) {
    for (const auto& [place, events] : decoded_) {
        if (place == chunk) return events;
    }
    auto events = std::make_shared<std::vector<Event>>();
    LS_TRY(unpackInto(*events, chunk));
    for (; !decoded_.empty() && decodedEvents_ > maxDecodedEvents; decoded_.pop_front()) {
        decodedEvents_ -= weightOf(*decoded_.front().second);
    }
    decodedEvents_ += weightOf(*events);
    return decoded_.emplace_back(chunk, std::move(events)).second;
}

Result<std::optional<State>> TraceReader::stateIn(const ChunkEntry& checkpoint) const {
    LS_ASSIGN(const StoredChunk whole, reread(checkpoints_[checkpoint.base].offsetBytes));
    const std::string base = whole.unpack().value_or("");
    if (&checkpoints_[checkpoint.base] == &checkpoint) return decodeCheckpoint(base);
    LS_ASSIGN(const StoredChunk changes, reread(checkpoint.offsetBytes));
    return decodeCheckpoint(changes.unpack(base).value_or(""));
}

Result<void> TraceReader::forEach(Sequence first, Sequence end, const std::function<void(const Event&)>& visit) {
    end = std::min(end, eventCount_);
    if (first >= end) return {};
    auto chunk = std::ranges::upper_bound(eventChunks_, first, {}, &ChunkEntry::firstSequence) - 1;
    for (Sequence next = first; next < end && chunk != eventChunks_.end(); ++chunk) {
        LS_ASSIGN(const Events events, eventsOf(static_cast<std::size_t>(chunk - eventChunks_.begin())));
        for (; next < end && next - chunk->firstSequence < events->size(); ++next)
            visit((*events)[next - chunk->firstSequence]);
    }
    return {};
}

Result<void> TraceReader::seek(State& state, std::uint64_t eventCount, UndoLog* undoLog) {
    const auto replace = [&](State other) {
        if (undoLog) undoLog->forget();
        state = std::move(other);
    };
    if (state.eventCount > eventCount && !(undoLog && undoLog->rewind(state, eventCount))) replace({});
    const auto after = std::ranges::upper_bound(checkpoints_, eventCount, {}, &ChunkEntry::firstSequence);
    // Loading a checkpoint costs about as much as replaying one event for each of its nodes.
    const std::uint64_t worthSkipping = state.blocks.size() + state.objects.size();
    if (after != checkpoints_.begin() && after[-1].firstSequence > state.eventCount + worthSkipping) {
        LS_ASSIGN(std::optional<State> stored, stateIn(after[-1]));
        if (stored && stored->eventCount == after[-1].firstSequence) replace(std::move(*stored));
    }
    return forEach(state.eventCount, eventCount, [&](const Event& event) {
        const bool isLarge = state.blocks.size() + state.objects.size() >= UndoLog::worthwhileNodes;
        if (undoLog && isLarge && eventCount - state.eventCount <= UndoLog::reachEvents)
            undoLog->apply(state, event);
        else
            state.apply(event);
    });
}

bool TraceReader::visitHistoryChunks(const std::function<void(const HistoryChunk&)>& visit) const {
    Sequence covered = 0;
    for (const std::uint64_t offsetBytes : historyOffsets_) {
        const Result<StoredChunk> chunk = reread(offsetBytes);
        const std::optional<HistoryChunk> historyChunk =
            chunk ? decodeHistoryChunk(chunk->unpack().value_or("")) : std::nullopt;
        if (!historyChunk || historyChunk->first != covered ||
            historyChunk->times.back().sequence + 1 != chunk->header.firstSequence)
            return false;
        covered = chunk->header.firstSequence;
        visit(*historyChunk);
    }
    return covered == eventCount_ && covered > 0;
}

Result<void> TraceReader::saveCopy(const std::filesystem::path& path) const {
    LS_ASSIGN(AtomicFile copy, AtomicFile::create(path));
    LS_TRY(appendStartOf(file_, indexedBytes_, copy));
    if (!complete_) {
        LS_ASSIGN(const Bytes end, packChunk(ChunkKind::End, eventCount_, 0, ""));
        LS_TRY(copy.append(end));
    }
    LS_TRY(copy.commit());
    return {};
}

Result<bool> TraceStream::next(Event& event) {
    if (!position_.unpacker || position_.unpacker->left() == 0) {
        const std::size_t chunk = position_.unpacker ? position_.chunk + 1 : 0;
        if (chunk == trace_.eventChunks_.size()) return false;
        LS_TRY(trace_.enterChunk(position_, chunk));
    }
    LS_TRY(trace_.unpackNext(position_, event));
    return true;
}

}  // namespace loaderscope::inline trace
