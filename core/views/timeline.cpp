#include "core/views/timeline.h"

#include "core/views/index/run_index.h"
#include "core/views/naming.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline views {
namespace {

constexpr int narrowestMarkPixels = 3;
constexpr std::size_t mostCurves = 16;

bool isShownWith(std::uint32_t rank, std::uint32_t chosenRank, const History& history) {
    constexpr std::uint32_t mostRanks = 16;
    return history.deliveriesByRank().size() <= mostRanks || rank / mostRanks == chosenRank / mostRanks;
}

/// Folds spans 0 to `count`, which `spanAt` gives in order of ending. A fold takes the look of its longest span, out of
/// the few that are sampled.
std::vector<TimelineMark> foldSpans(std::size_t count, const std::function<TimelineMark(std::size_t)>& spanAt,
                                    const TimelineView& view) {
    const auto firstEndingAfter = [&](std::size_t low, std::int64_t timeNs) {
        for (std::size_t high = count; low < high;) {
            const std::size_t middle = low + (high - low) / 2;
            if (spanAt(middle).endNs > timeNs)
                high = middle;
            else
                low = middle + 1;
        }
        return low;
    };
    const auto lengthNs = [](const TimelineMark& mark) { return mark.endNs - mark.startNs; };
    const std::int64_t narrowestNs = view.range.spanNs / view.columns * narrowestMarkPixels;
    std::vector<TimelineMark> marks;
    for (std::size_t first = firstEndingAfter(0, view.range.startNs - 1); first < count;) {
        const TimelineMark leading = spanAt(first);
        if (leading.startNs > view.range.endNs()) break;
        const std::size_t end = firstEndingAfter(first + 1, leading.startNs + narrowestNs);
        TimelineMark mark = leading;
        for (std::size_t index = first + 1; index < end; index += ((end - first) / 16) | 1U) {
            if (const TimelineMark other = spanAt(index); lengthNs(other) > lengthNs(mark)) mark = other;
        }
        mark.startNs = leading.startNs;
        mark.endNs = spanAt(end - 1).endNs;
        mark.count = end - first;
        marks.push_back(mark);
        first = end;
    }
    return marks;
}

TimelineLoop loopOf(const std::vector<BatchId>& deliveries, const History& history, const TimelineView& view) {
    const std::size_t count = deliveries.size();
    const auto markOf = [](const BatchLife& batch, std::int64_t startNs, std::int64_t endNs) {
        return TimelineMark{.startNs = startNs,
                            .endNs = endNs,
                            .batch = batch.start.batch,
                            .batchNumber = batch.start.number,
                            .loaderNumber = batch.loaderNumber};
    };
    const auto stepAt = [&](std::size_t position) {
        const BatchLife& batch = *history.batch(deliveries[position]);
        std::int64_t endNs = batch.consumed.value_or(history.head()).timeNs;
        if (position + 1 < count) endNs = std::min(endNs, history.batch(deliveries[position + 1])->delivered->timeNs);
        return markOf(batch, batch.delivered->timeNs, endNs);
    };
    const auto waitAt = [&](std::size_t position) {
        const BatchLife& batch = *history.batch(deliveries[position]);
        return markOf(batch, batch.delivered->timeNs - batch.waitNs, batch.delivered->timeNs);
    };
    TimelineLoop loop{"Batches", foldSpans(count, stepAt, view), foldSpans(count, waitAt, view)};
    // A fold of waits also spans the steps between them, so it shrinks to the share of a typical one.
    for (TimelineMark& wait : loop.waits) {
        const std::int64_t waitedNs = history.batch(wait.batch)->waitNs * static_cast<std::int64_t>(wait.count);
        wait.startNs = std::max(wait.startNs, wait.endNs - waitedNs);
    }
    return loop;
}

void addBatches(TimelineView& view, const History& history, std::uint32_t chosenRank) {
    for (const auto& [rank, deliveries] : history.deliveriesByRank()) {
        if (!isShownWith(rank, chosenRank, history)) continue;
        TimelineLoop& loop = view.loops.emplace_back(loopOf(deliveries, history, view));
        if (history.deliveriesByRank().size() > 1) loop.name = fmt::format("Rank {} batches", rank);
    }
    if (view.loops.empty()) view.loops.push_back({"Batches"});
}

std::vector<LossPoint> lossesOf(const TrainingHistory& training, const History& history, const TimelineView& view) {
    const auto timeOf = [&](BatchId batch) { return history.batch(batch)->delivered->timeNs; };
    const auto countBefore = [&](std::int64_t timeNs) {
        return static_cast<std::size_t>(std::ranges::lower_bound(training.withLoss, timeNs, {}, timeOf) -
                                        training.withLoss.begin());
    };
    const std::int64_t narrowestNs = view.range.spanNs / view.columns * narrowestMarkPixels;
    std::vector<LossPoint> points;
    const std::size_t last = countBefore(view.range.endNs() + 1);
    for (std::size_t first = countBefore(view.range.startNs); first < last;) {
        const std::size_t end = std::min(countBefore(timeOf(training.withLoss[first]) + narrowestNs + 1), last);
        const std::size_t highest = training.lossRanks.findAtLeast(first, training.lossRanks.maxIn(first, end));
        const BatchLife& batch = *history.batch(training.withLoss[highest]);
        points.push_back({batch.delivered->timeNs, *batch.loss, batch.start.batch, batch.start.number});
        first = end;
    }
    return points;
}

void addTraining(TimelineView& view, const RunIndex& run, std::uint32_t chosenRank) {
    const History& history = run.history();
    const auto found = history.trainingByRank().find(chosenRank);
    if (found == history.trainingByRank().end()) return;
    const TrainingHistory& training = found->second;
    const auto stepAt = [&](std::size_t index) -> TimelineMark {
        const OptimizerStep& step = training.steps[index];
        return {
            .startNs = step.began.timeNs, .endNs = step.taken.timeNs, .batch = step.first, .batchNumber = index + 1};
    };
    view.training = {!training.steps.empty(), !training.withLoss.empty(),
                     foldSpans(training.steps.size(), stepAt, view), lossesOf(training, history, view)};
    const std::size_t deliveries = history.deliveriesUpTo(run.cursor());
    if (deliveries > 0) view.training.lossAtCursor = history.delivery(deliveries - 1).loss;
}

std::string nameOfLane(const LaneKey& lane, bool hasRanks) {
    if (!hasRanks) return lane.worker ? fmt::format("Worker {}", *lane.worker) : "Loop";
    return lane.worker ? fmt::format("Rank {} worker {}", lane.rank, *lane.worker)
                       : fmt::format("Rank {} loop", lane.rank);
}

void addLanes(TimelineView& view, const RunIndex& run, std::uint32_t chosenRank) {
    const History& history = run.history();
    const bool hasStages = run.hasIndexed(view.range.startNs, view.range.endNs());
    view.stageNames = hasStages || history.loads().empty() ? history.stageNames() : std::vector<std::string>{"Loading"};
    for (const auto& lane : hasStages ? run.range().lanes() : history.loads()) {
        if (!isShownWith(lane.first.rank, chosenRank, history)) continue;
        const auto spanAt = [&](std::size_t index) -> TimelineMark {
            const StageSpan& span = lane.second[index];
            return {.startNs = span.startNs, .endNs = span.endNs, .batch = span.batch, .stage = span.stage};
        };
        view.lanes.push_back(
            {nameOfLane(lane.first, view.loops.size() > 1), foldSpans(lane.second.size(), spanAt, view)});
        for (TimelineMark& mark : view.lanes.back().marks) {
            if (const BatchLife* batch = history.batch(mark.batch)) mark.batchNumber = batch->start.number;
        }
    }
}

MemoryCurve curveOf(const RunIndex& run, SpaceId id, const SpaceHistory& space, const TimelineView& view) {
    const event::SpaceDeclared* declared = run.catalog().space(id);
    // A recorded program has far more on the host than its recorded blocks, as its account shows.
    const bool isPart = !run.history().censuses().empty() && declared && declared->kind == SpaceKind::Host;
    MemoryCurve curve{.name = spaceName(run.catalog(), id) + (isPart ? " blocks" : ""),
                      .kind = declared ? declared->kind : SpaceKind::Host,
                      .scaleBytes = static_cast<std::uint64_t>(space.reservedBytes.maxIn(0, space.changes.size())),
                      .bytesAtCursor = run.state().usage(id).allocatedBytes};
    const auto exact = run.range().spaces().find(id);
    const bool isExact = exact != run.range().spaces().end() && run.hasIndexed(view.range.startNs, view.range.endNs());
    const UsageCurve& usage = isExact ? static_cast<const UsageCurve&>(exact->second) : space;
    const auto changesUpTo = [&](std::int64_t timeNs) {
        return static_cast<std::size_t>(
            std::ranges::upper_bound(usage.changes, timeNs, {}, &UsageCurve::Change::timeNs) - usage.changes.begin());
    };
    const bool readsDevice = declared && !declared->simulated && !space.deviceUsedBytes.empty();
    if (readsDevice) curve.scaleBytes = std::max(curve.scaleBytes, space.peakDeviceUsedBytes);
    if (readsDevice && space.changes.empty()) curve.bytesAtCursor = run.state().usage(id).deviceUsedBytes.value_or(0);
    std::size_t before = changesUpTo(view.range.startNs);
    for (int column = 0; column < view.columns; ++column) {
        if (view.range.timeAt(static_cast<double>(column) / view.columns) > run.history().head().timeNs) break;
        const std::size_t after = changesUpTo(view.range.timeAt((column + 1.0) / view.columns));
        const std::size_t carried = before == 0 ? 0 : before - 1;
        curve.allocatedBytes.push_back(static_cast<std::uint64_t>(usage.allocatedBytes.maxIn(carried, after)));
        curve.reservedBytes.push_back(static_cast<std::uint64_t>(usage.reservedBytes.maxIn(carried, after)));
        before = after;
        if (!readsDevice) continue;
        const auto later = std::ranges::upper_bound(
            space.deviceUsedBytes, std::pair(view.range.timeAt((column + 1.0) / view.columns), UINT64_MAX));
        // A reading may be older than the newest segments.
        const std::uint64_t readBytes = later == space.deviceUsedBytes.begin() ? 0 : later[-1].second;
        curve.deviceUsedBytes.push_back(std::max(readBytes, curve.reservedBytes.back()));
    }
    return curve;
}

}  // namespace

TimelineView queryTimeline(const RunIndex& run, const Verdict& verdict, TimeRange range, int columns,
                           std::uint32_t rank) {
    TimelineView view{.range = range,
                      .columns = std::max(columns, 1),
                      .cursorNs = run.state().now.timeNs,
                      .hasClock = run.catalog().hasClock()};
    addBatches(view, run.history(), rank);
    addTraining(view, run, rank);
    addLanes(view, run, rank);
    for (const auto& [id, space] : run.history().spaces()) {
        if (view.curves.size() < mostCurves) view.curves.push_back(curveOf(run, id, space, view));
    }
    std::ranges::stable_sort(view.curves, {}, &MemoryCurve::kind);
    for (const Finding& finding : verdict.findings)
        view.pins.push_back({finding.at.timeNs, finding.severity, keyOf(finding), finding.title});
    std::ranges::stable_sort(view.pins, {}, &FindingPin::timeNs);
    return view;
}

}  // namespace loaderscope::inline views
