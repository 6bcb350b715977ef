#include "core/trace/file/history_chunk.h"

#include "core/trace/events/codec.h"
#include "core/trace/events/event.h"
#include "core/trace/events/field_codec.h"

#include <utility>

namespace loaderscope::inline trace {
namespace {

/// Raise this whenever what a history chunk holds, or the layout of a stored verdict, changes, and in a release whose
/// rules judge otherwise. The window then judges an older trace again, and so agrees with `report`.
constexpr std::uint32_t historyRevision = 4;

}  // namespace

std::optional<HistoryChunk> decodeHistoryChunk(std::string_view payload) {
    FieldReader reader(payload);
    std::uint32_t revision = 0;
    reader.read(revision);
    HistoryChunk historyChunk;
    if (revision == historyRevision) reader.readFields(historyChunk);
    return reader.ok() && !historyChunk.times.empty() ? std::optional(std::move(historyChunk)) : std::nullopt;
}

void visitChangedSpaces(const Event& event, const State& state, const std::function<void(SpaceId)>& visit) {
    using namespace event;
    if (const auto* allocated = event.as<Allocated>()) {
        visit(allocated->space);
    } else if (const auto* freed = event.as<Freed>()) {
        if (const BlockState* block = state.block(freed->block)) visit(block->allocation.space);
    } else if (const auto* mapped = event.as<SegmentMapped>()) {
        visit(mapped->space);
    } else if (const auto* counter = event.as<CounterRead>()) {
        if (counter->name == CounterRead::allocatedBytes || counter->name == CounterRead::reservedBytes)
            visit(counter->space);
    } else if (event.as<SegmentUnmapped>() || event.as<SegmentResized>()) {
        for (const auto& [space, usage] : state.spaces) visit(space);
    }
}

bool HistoryChunkWriter::belongs(const Event& event) {
    using namespace event;
    if (event.as<Allocated>()) return allocatingStacks_.insert(event.stamp.stack).second;
    if (const auto* ended = event.as<StageEnded>()) return stages_.insert(ended->stage).second;
    if (const auto* counter = event.as<CounterRead>())
        return counter->name == CounterRead::deviceUsedBytes || counter->name == CounterRead::processUsedBytes;
    return event.declaration().retention != Retention::Detail;
}

void HistoryChunkWriter::add(const Event& event, const State& state) {
    if (belongs(event)) {
        HistoryChunk::Entry entry{state.now};
        encodeRecord(event, entry.record);
        FieldWriter(entries_).write(entry);
        ++entryCount_;
    }
    visitChangedSpaces(event, state, [&](SpaceId space) {
        const SpaceUsage usage = state.usage(space);
        Level& level = levels_[space];
        level.last = {space, state.now.sequence, state.now.timeNs, usage.allocatedBytes, usage.reservedBytes};
        const std::uint64_t mostReserved = std::max(level.peak.reservedBytes, usage.reservedBytes);
        if (level.peak.space != space || usage.allocatedBytes > level.peak.allocatedBytes) level.peak = level.last;
        level.peak.reservedBytes = mostReserved;
    });
    if (state.eventCount % HistoryChunk::eventsPerMark == 0) mark(state);
}

void HistoryChunkWriter::mark(const State& state) {
    for (const auto& [space, level] : std::exchange(levels_, {}))
        chunk_.usage.insert(chunk_.usage.end(), {level.peak, level.last});
    chunk_.times.push_back(state.now);
}

std::vector<std::string> HistoryChunkWriter::take(const State& state, const std::optional<Verdict>& verdict) {
    mark(state);
    const HistoryChunk historyChunk = std::exchange(chunk_, {state.eventCount});
    std::vector<std::string> parts(3);
    FieldWriter head(parts[0]);
    head.write(historyRevision);
    head.write(historyChunk.first);
    head.write(std::exchange(entryCount_, 0));
    parts[1].swap(entries_);
    FieldWriter tail(parts[2]);
    tail.write(historyChunk.usage);
    tail.write(historyChunk.times);
    tail.write(verdict ? std::optional(event::VerdictKept{true, *verdict}) : std::nullopt);
    return parts;
}

}  // namespace loaderscope::inline trace
