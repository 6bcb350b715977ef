#pragma once

#include "core/trace/file/chunk.h"
#include "core/trace/state/state.h"

#include <deque>
#include <functional>
#include <memory>

namespace loaderscope::inline trace {

class EventUnpacker;
struct HistoryChunk;

/// Whether the path is a trace by its first bytes, or is named like one.
bool looksLikeTrace(const std::filesystem::path& path);

/// Reads a trace up to its last whole chunk, so a cut or growing one opens too. For one thread at a time.
class TraceReader {
public:
    static Result<TraceReader> open(const std::filesystem::path& path);
    static Result<TraceReader> open(File file);
    /// Another reader of the same file, for another thread.
    Result<TraceReader> reopen() const;

    /// Takes in the chunks appended since the last look.
    void refresh();

    /// Whether its path now leads to another file. Asking also makes a network file system look afresh.
    bool wasReplaced() const;

    std::uint32_t version() const { return version_; }
    std::uint64_t eventCount() const { return eventCount_; }
    /// Where its last whole chunk ends.
    std::uint64_t readableBytes() const { return indexedBytes_; }
    /// The number of events in the chunks that end within the file's first bytes.
    std::uint64_t eventsWithin(std::uint64_t bytes) const;
    /// The errno that stopped its writer, or 0.
    int writeError() const;
    /// Whether its writer finished it.
    bool complete() const { return complete_; }
    /// Why reading stopped before the end of the file, if it did. A cut last chunk is not damage.
    const std::optional<Error>& damage() const { return damage_; }

    /// Visits events `first` to `end`, excluding `end`.
    Result<void> forEach(Sequence first, Sequence end, const std::function<void(const Event&)>& visit);
    /// Makes `state` that after `eventCount` events, from where it is or from a checkpoint, whichever is nearer.
    /// A undo log that has gone with every seek of that state takes a large one back without a checkpoint.
    Result<void> seek(State& state, std::uint64_t eventCount, UndoLog* undoLog = nullptr);

    /// Visits the history chunks in order. False, perhaps after some, unless they are sound and cover every event.
    bool visitHistoryChunks(const std::function<void(const HistoryChunk&)>& visit) const;

    /// Writes what has been read so far to a new, complete trace.
    Result<void> saveCopy(const std::filesystem::path& path) const;

private:
    friend class TraceStream;

    struct ChunkEntry {
        std::uint64_t offsetBytes;
        Sequence firstSequence;
        /// The place in its list of the chunk that its series starts with, or of the checkpoint that it changes. It
        /// is the chunk's own place if it needs no other.
        std::size_t base;
    };
    struct UnpackerDeleter {
        void operator()(EventUnpacker* unpacker) const;
    };
    /// Where unpacking has got to.
    struct Position {
        std::unique_ptr<EventUnpacker, UnpackerDeleter> unpacker;
        std::size_t chunk = 0;
    };
    using Events = std::shared_ptr<const std::vector<Event>>;

    TraceReader(File file, std::uint32_t version);
    Result<bool> indexNextChunk();
    Result<StoredChunk> reread(std::uint64_t offsetBytes) const;
    /// The chunk must need no other, or follow the one that `position` has finished.
    Result<void> enterChunk(Position& position, std::size_t chunk) const;
    Result<void> unpackNext(Position& position, Event& event) const;
    Result<void> unpackInto(std::vector<Event>& events, std::size_t chunk);
    Result<Events> eventsOf(std::size_t chunk);
    Result<std::optional<State>> stateIn(const ChunkEntry& checkpoint) const;

    File file_;
    std::uint32_t version_;
    std::uint64_t indexedBytes_ = sizeof(TraceFileHeader);
    std::uint64_t eventCount_ = 0;
    bool complete_ = false;
    std::optional<Error> damage_;
    std::uint64_t bytesAtDamage_ = 0;
    std::vector<ChunkEntry> eventChunks_;
    std::vector<ChunkEntry> checkpoints_;
    std::vector<std::uint64_t> historyOffsets_;
    Position position_;
    std::deque<std::pair<std::size_t, Events>> decoded_;  ///< By their chunk's place, oldest first.
    std::size_t decodedEvents_ = 0;
};

/// Goes once through a trace's events, and holds no more than one chunk of them. The reader must outlive it.
class TraceStream {
public:
    explicit TraceStream(const TraceReader& trace) : trace_(trace) {}

    /// False after the last.
    Result<bool> next(Event& event);

private:
    const TraceReader& trace_;
    TraceReader::Position position_;
};

}  // namespace loaderscope::inline trace
