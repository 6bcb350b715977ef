#include "core/trace/file/history_chunk.h"

#include "core/trace/events/field_codec.h"

#include <utility>

namespace loaderscope::inline trace {
namespace {

/// Raise this whenever what a history chunk holds, or the layout of a stored verdict, changes, and in a release whose
/// rules judge otherwise. The window then judges an older trace again, and so agrees with `report`.
constexpr std::uint32_t historyRevision = 5;

/// The run's clock lies behind the stamps by an amount that changes only in pauses. It wraps round, so any pair has
/// one.
std::uint64_t lagOf(std::int64_t clockNs, std::int64_t stampNs) {
    return static_cast<std::uint64_t>(stampNs) - static_cast<std::uint64_t>(clockNs);
}

}  // namespace

bool HistoryChunk::visitEntries(const std::function<void(const Moment&, const Event&)>& visit) const {
    ColumnDecoder decoder;
    if (!decoder.begin(entries)) return false;
    FieldReader steps(moments);
    const auto step = [&] {
        std::uint64_t number = 0;
        steps.read(number);
        return number;
    };
    Moment at;
    std::uint64_t lagNs = 0;
    for (Event event; !decoder.isAtEnd(); visit(at, event)) {
        if (!decoder.next(event)) return false;
        at.sequence += step();
        lagNs += step();
        at.timeNs = static_cast<std::int64_t>(static_cast<std::uint64_t>(event.stamp.timeNs) - lagNs);
        at.stack = event.stamp.stack;
        at.thread = event.stamp.thread;
        at.batchesDelivered += step();
        if (!steps.ok()) return false;
    }
    return true;
}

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
        entries_.add(event);
        const Moment before = std::exchange(lastEntry_, state.now);
        const std::uint64_t lagNs = lagOf(state.now.timeNs, event.stamp.timeNs);
        FieldWriter moments(chunk_.moments);
        moments.write(state.now.sequence - before.sequence);
        moments.write(lagNs - std::exchange(lastLagNs_, lagNs));
        moments.write(state.now.batchesDelivered - before.batchesDelivered);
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
    lastEntry_ = {};
    lastLagNs_ = 0;
    std::vector<std::string> parts = std::exchange(entries_, {}).take();
    std::size_t entriesBytes = 0;
    for (const std::string& part : parts) entriesBytes += part.size();
    FieldWriter head(*parts.emplace(parts.begin()));
    head.write(historyRevision);
    head.write(historyChunk.first);
    head.write(entriesBytes);
    FieldWriter(parts.emplace_back()).write(historyChunk.moments);
    FieldWriter tail(parts.emplace_back());
    tail.write(historyChunk.usage);
    tail.write(historyChunk.times);
    tail.write(verdict ? std::optional(event::VerdictKept{true, *verdict}) : std::nullopt);
    return parts;
}

}  // namespace loaderscope::inline trace
