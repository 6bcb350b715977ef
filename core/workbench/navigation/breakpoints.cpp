#include "core/workbench/navigation/breakpoints.h"

#include "core/views/naming.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline workbench {
namespace {

/// The first event after `after` at which the space's allocated bytes rise to `level`.
std::optional<Sequence> nextRise(const SpaceHistory& space, Sequence after, Sequence upTo, std::uint64_t level) {
    const auto threshold = static_cast<std::int64_t>(level);
    auto change = static_cast<std::size_t>(
        std::ranges::upper_bound(space.changes, after, {}, &SpaceHistory::Change::sequence) - space.changes.begin());
    for (; change < space.changes.size() && space.changes[change].sequence <= upTo; ++change) {
        if (space.allocatedBytes[change] >= threshold && (change == 0 || space.allocatedBytes[change - 1] < threshold))
            return space.changes[change].sequence;
    }
    return std::nullopt;
}

}  // namespace

Stop Stop::atBatch(std::uint64_t number) {
    return {fmt::format("Stopped at batch {}.", number)};
}

Stop Stop::atSample(std::uint64_t sample) {
    return {.notice = fmt::format("Stopped at sample {}.", sample), .selection = Selection::ofSample(sample)};
}

void BreakpointWatch::noteFindings(const Verdict& verdict) {
    knownFindings_.clear();
    for (const Finding& finding : verdict.findings) knownFindings_.insert(keyOf(finding));
}

std::optional<Stop> BreakpointWatch::stopAt(const BatchDetail& batch) const {
    if (const std::optional<std::uint64_t> sample = breakpoints.onSample;
        sample &&
        (batch.slotOf(*sample) || std::ranges::count(batch.failures, *sample, &event::SampleFailed::sample) > 0))
        return Stop::atSample(*sample);
    const std::uint64_t number = batch.record.start.number;
    return breakpoints.onBatch == number ? std::optional(Stop::atBatch(number)) : std::nullopt;
}

std::optional<Stop> BreakpointWatch::stopAmong(Sequence after, Sequence upTo, const Cursor& cursor,
                                               Findings which) const {
    std::optional<Sequence> rise;
    std::string risenSpace;
    for (const auto& [id, space] : cursor.run().history().spaces()) {
        const event::SpaceDeclared* declared = cursor.run().catalog().space(id);
        if (!breakpoints.onMemoryBytes || !declared || declared->kind != breakpoints.memoryKind) continue;
        if (const auto sequence = nextRise(space, after, rise.value_or(upTo), *breakpoints.onMemoryBytes)) {
            rise = sequence;
            risenSpace = declared->name;
        }
    }
    const Finding* first = nullptr;
    for (const Finding& finding : cursor.verdict().findings) {
        // A rule may need later batches as proof, so a new finding can point behind the cursor.
        const bool unseen =
            (finding.at.sequence > after && which == Findings::NewOrAhead) || !knownFindings_.contains(keyOf(finding));
        if (breakpoints.onFinding && unseen && finding.at.sequence <= rise.value_or(upTo) &&
            (!first || finding.at.sequence < first->at.sequence))
            first = &finding;
    }
    if (first) return Stop{.notice = "Stopped at a finding.", .selection = Selection::ofFinding(keyOf(*first))};
    if (!rise) return std::nullopt;
    return Stop{fmt::format("Stopped: {}{} reached {}.", risenSpace, risenSpace.ends_with("memory") ? "" : " memory",
                            formatBytes(*breakpoints.onMemoryBytes)),
                rise};
}

}  // namespace loaderscope::inline workbench
