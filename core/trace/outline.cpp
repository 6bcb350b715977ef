#include "core/trace/outline.h"

#include "core/events/codec.h"
#include "core/events/event.h"
#include "core/events/field_codec.h"

#include <utility>

namespace loaderscope {
namespace {

/// Raise this whenever what an outline holds, or the layout of a stored verdict, changes, and in a release whose
/// rules judge otherwise. The window then judges an older trace again, and so agrees with `report`.
constexpr std::uint32_t outlineRevision = 3;

}  // namespace

std::optional<Outline> decodeOutline(std::string_view payload) {
    FieldReader reader(payload);
    std::uint32_t revision = 0;
    reader.read(revision);
    Outline outline;
    if (revision == outlineRevision) reader.readFields(outline);
    return reader.ok() && !outline.times.empty() ? std::optional(std::move(outline)) : std::nullopt;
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

bool Outliner::belongs(const Event& event) {
    using namespace event;
    if (event.as<Allocated>()) return allocatingStacks_.insert(event.stamp.stack).second;
    if (const auto* ended = event.as<StageEnded>()) return stages_.insert(ended->stage).second;
    if (const auto* counter = event.as<CounterRead>()) return counter->name == CounterRead::deviceUsedBytes;
    return event.declaration().retention != Retention::Detail;
}

void Outliner::add(const Event& event, const State& state) {
    if (belongs(event)) {
        Outline::Entry entry{state.now};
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
    if (state.eventCount % Outline::eventsPerMark == 0) mark(state);
}

void Outliner::mark(const State& state) {
    for (const auto& [space, level] : std::exchange(levels_, {}))
        outline_.usage.insert(outline_.usage.end(), {level.peak, level.last});
    outline_.times.push_back(state.now);
}

std::vector<std::string> Outliner::take(const State& state, const std::optional<Verdict>& verdict) {
    mark(state);
    const Outline outline = std::exchange(outline_, {state.eventCount});
    std::vector<std::string> parts(3);
    FieldWriter head(parts[0]);
    head.write(outlineRevision);
    head.write(outline.first);
    head.write(std::exchange(entryCount_, 0));
    parts[1].swap(entries_);
    FieldWriter tail(parts[2]);
    tail.write(outline.usage);
    tail.write(outline.times);
    tail.write(verdict ? std::optional(event::VerdictKept{true, *verdict}) : std::nullopt);
    return parts;
}

}  // namespace loaderscope
