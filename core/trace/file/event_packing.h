#pragma once

#include "core/trace/file/chunk.h"
#include "core/trace/file/event_columns.h"

/// Chunks of events. They come in series, in which each is compressed against those before it. So a chunk can be short,
/// for a window that follows the run, and still store a step as a match with an earlier one.
namespace loaderscope::inline trace {

class EventPacker {
public:
    void add(const Event& event);
    /// Both are of the events since the last chunk.
    std::uint32_t count() const { return encoder_.count(); }
    std::size_t sizeBytes() const { return encoder_.sizeBytes(); }

    Result<Bytes> takeChunk(Sequence firstSequence);
    /// Lets a reader start at the next chunk. Only just after takeChunk().
    void endSeries();

private:
    ColumnEncoder encoder_;
    SeriesCompressor compressor_;
    std::uint64_t seriesEvents_ = 0;
    std::uint64_t seriesBytes_ = 0;
    bool quotesProgram_ = false;
};

/// Gives chunks' events one by one. Its errors say neither file nor place.
class EventUnpacker {
public:
    virtual ~EventUnpacker() = default;

    static std::unique_ptr<EventUnpacker> forKind(ChunkKind kind);
    /// First a chunk that continues no series, and then each that continues its series, once no events are left.
    virtual Result<void> enter(const StoredChunk& chunk) = 0;

    std::uint32_t left() const { return left_; }
    /// Only while some are left. Fails if the payload does not hold the events that its chunk declares.
    virtual Result<void> next(Event& event) = 0;

protected:
    static Error unsoundChunk();

    std::uint32_t left_ = 0;
};

}  // namespace loaderscope::inline trace
