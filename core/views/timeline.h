#pragma once

#include "core/trace/state/state.h"

namespace loaderscope::inline views {

class RunIndex;

struct TimeRange {
    std::int64_t startNs = 0;
    std::int64_t spanNs = 1;

    std::int64_t endNs() const { return startNs + spanNs; }
    /// 0 at the start and 1 at the end.
    double fractionAt(std::int64_t timeNs) const {
        return (static_cast<double>(timeNs) - static_cast<double>(startNs)) / static_cast<double>(spanNs);
    }
    std::int64_t timeAt(double fraction) const {
        return startNs + static_cast<std::int64_t>(fraction * static_cast<double>(spanNs));
    }
};

/// One span, or several that were too narrow to tell apart.
struct TimelineMark {
    std::int64_t startNs = 0;
    std::int64_t endNs = 0;
    BatchId batch{};
    std::uint64_t batchNumber = 0;
    std::uint32_t stage = 0;  ///< Into TimelineView::stageNames.
    std::size_t count = 1;
    std::uint32_t loaderNumber = 0;  ///< Of a step or a wait.
};

/// One rank's training loop.
struct TimelineLoop {
    std::string name;
    std::vector<TimelineMark> steps;
    std::vector<TimelineMark> waits;
};

/// One batch's loss, or the highest of several that were too close to tell apart.
struct LossPoint {
    std::int64_t timeNs = 0;
    float loss = 0;
    BatchId batch{};
    std::uint64_t batchNumber = 0;
};

/// What the chosen rank's model does.
struct TimelineTraining {
    bool hasSteps = false;  ///< Anywhere in the run, like the next.
    bool hasLosses = false;
    std::vector<TimelineMark> steps;  ///< Of the optimizer. Each has its first batch, and its own number from 1.
    std::vector<LossPoint> losses;
    std::optional<float> lossAtCursor;
};

struct TimelineLane {
    std::string name;
    std::vector<TimelineMark> marks;
};

struct MemoryCurve {
    std::string name;
    SpaceKind kind = SpaceKind::Host;
    std::vector<std::uint64_t> allocatedBytes;  ///< The peak in each pixel column, up to the run's head.
    std::vector<std::uint64_t> reservedBytes;
    std::vector<std::uint64_t> deviceUsedBytes;  ///< The newest reading; empty where the whole device was not read.
    std::uint64_t scaleBytes = 0;
    std::uint64_t bytesAtCursor = 0;
};

struct FindingPin {
    std::int64_t timeNs = 0;
    Severity severity = Severity::Note;
    std::string key;
    std::string title;
};

struct TimelineView {
    TimeRange range;
    int columns = 1;
    std::int64_t cursorNs = 0;
    bool hasClock = true;
    TimelineTraining training;
    std::vector<TimelineLoop> loops;  ///< Never empty.
    std::vector<TimelineLane> lanes;
    std::vector<std::string> stageNames;
    std::vector<MemoryCurve> curves;
    std::vector<FindingPin> pins;  ///< By time.
};

/// Costs what `columns` pixels can show, however long the run or the range. Where that is more than is indexed in
/// detail, lanes have a span for each batch. Of many ranks, the sixteen around `rank` are shown.
TimelineView queryTimeline(const RunIndex& run, const Verdict& verdict, TimeRange range, int columns,
                           std::uint32_t rank = 0);

}  // namespace loaderscope::inline views
