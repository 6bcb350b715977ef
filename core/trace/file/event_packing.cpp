#include "core/trace/file/event_packing.h"

#include "core/trace/file/version1_events.h"

namespace loaderscope::inline trace {
namespace {

/// A reader that wants any event unpacks its series up to there.
constexpr std::uint64_t seriesTargetEvents = 1 << 16;
constexpr std::uint64_t seriesTargetBytes = 4 * MiB;

class SeriesUnpacker final : public EventUnpacker {
public:
    Result<void> enter(const StoredChunk& chunk) override {
        LS_ASSIGN(payload_, decompressor_.unpack(chunk));
        left_ = chunk.header.eventCount;
        if (!decoder_.begin(payload_)) return fail(unsoundChunk());
        return {};
    }

    Result<void> next(Event& event) override {
        if (!decoder_.next(event) || (--left_ == 0) != decoder_.isAtEnd()) return fail(unsoundChunk());
        return {};
    }

private:
    SeriesDecompressor decompressor_;
    std::string payload_;
    ColumnDecoder decoder_;
};

}  // namespace

/// Whoever checks a trace for secrets with common tools must be able to find its commands, source and errors.
void EventPacker::add(const Event& event) {
    encoder_.add(event);
    const auto* started = event.as<event::ProcessStarted>();
    quotesProgram_ |= (started && !started->isForked) || event.as<event::SourceFileSeen>() ||
                      event.as<event::SourceFileKept>() || event.as<event::SourceLineKept>() ||
                      event.as<event::StepFailed>();
}

Result<Bytes> EventPacker::takeChunk(Sequence firstSequence) {
    const ChunkKind kind = seriesEvents_ == 0 ? ChunkKind::SeriesStart : ChunkKind::SeriesPart;
    const std::uint32_t events = count();
    seriesEvents_ += events;
    seriesBytes_ += sizeBytes();
    const std::vector<std::string> parts = encoder_.take();
    Result<Bytes> chunk = compressor_.pack(kind, firstSequence, events, {parts.begin(), parts.end()},
                                           std::exchange(quotesProgram_, false));
    if (seriesEvents_ >= seriesTargetEvents || seriesBytes_ >= seriesTargetBytes) endSeries();
    return chunk;
}

void EventPacker::endSeries() {
    encoder_ = {};
    compressor_.restart();
    seriesEvents_ = seriesBytes_ = 0;
}

std::unique_ptr<EventUnpacker> EventUnpacker::forKind(ChunkKind kind) {
    return kind == ChunkKind::SeriesStart ? std::make_unique<SeriesUnpacker>() : makeVersion1Unpacker();
}

Error EventUnpacker::unsoundChunk() {
    return {.cause = "a chunk does not hold the events it declares", .kind = ErrorKind::Damaged};
}

}  // namespace loaderscope::inline trace
