#pragma once

#include "core/trace/file/checkpoint.h"
#include "core/trace/file/history_chunk.h"

#include <atomic>
#include <memory>
#include <mutex>

namespace loaderscope::inline trace {

class EventPacker;

/// Appends events to a trace file by whole chunks, so that the file can be read at any time. Any thread may call it.
///
/// After a failed write, such as on a full disk, it drops further events; flush() and finish() return that failure.
class TraceWriter {
public:
    /// Replaces `path` at once with an empty trace.
    static Result<std::unique_ptr<TraceWriter>> create(const std::filesystem::path& path);
    /// A nameless trace that vanishes with its last reader.
    static Result<std::unique_ptr<TraceWriter>> createScratch();
    explicit TraceWriter(File fileWithHeader);
    /// Keeps the events, but leaves the trace marked as incomplete unless finish() was called.
    ~TraceWriter();

    /// Saves folding events twice, for an owner that applies each to `state` just before it appends it. Call it before
    /// the first event. From the first that `state` has not had, the writer goes on with a copy.
    void borrowState(const State& state) { state_ = &state; }
    void append(const Event& event);
    /// For a file that nobody follows yet: chunks are closed by their size alone, which makes them smaller.
    void setFollowed(bool isFollowed) { isFollowed_ = isFollowed; }
    /// Makes every event so far visible to readers.
    Result<void> flush();
    /// Marks the trace as complete. Later events are dropped. A long trace keeps `verdict` in its history chunk.
    Result<void> finish(const std::optional<Verdict>& verdict = {});

    /// Flushes it to the disk, and makes it the file at `path` in one step. If its own name is gone, it is copied.
    Result<void> moveTo(const std::filesystem::path& path);
    /// False once the file has been removed, moved or replaced. It is written all the same.
    bool isAtItsPath() const;
    /// Fails unless the disk has all that was written. A network's disk may tell only now that it is full.
    Result<void> sync() const;
    /// Of what has been written so far.
    std::uint64_t sizeBytes() const { return sizeBytes_; }

    /// A descriptor of its own on the same file, for a TraceReader.
    Result<File> reopen() const;

private:
    void writePending();
    void writeHistoryChunk(const std::optional<Verdict>& verdict);
    void writeChunk(const Result<Bytes>& chunk);

    std::mutex mutex_;
    File file_;
    std::atomic<std::uint64_t> sizeBytes_ = sizeof(TraceFileHeader);
    Result<void> status_;
    bool finished_ = false;
    std::atomic<bool> isFollowed_ = true;
    std::unique_ptr<EventPacker> pending_;
    std::int64_t pendingSinceNs_ = 0;
    Sequence written_ = 0;
    Sequence lastCheckpoint_ = 0;
    State ownState_;
    const State* state_ = &ownState_;
    CheckpointPacker checkpoints_;
    HistoryChunkWriter historyWriter_;
};

}  // namespace loaderscope::inline trace
