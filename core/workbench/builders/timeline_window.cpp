#include "core/workbench/builders/timeline_window.h"

#include "core/views/index/run_index.h"

#include <algorithm>

namespace loaderscope::inline workbench {
namespace {

constexpr std::int64_t batchesInView = 49;
constexpr std::int64_t shortestSpanNs = 10'000;

/// The time before a program's first batch, which goes to imports and is left out of view.
std::int64_t leadInNs(const History& history) {
    constexpr std::int64_t marginNs = 200'000'000;
    if (history.deliveries().empty()) return 0;
    const BatchLife& first = history.delivery(0);
    return std::max<std::int64_t>(first.began.timeNs - marginNs, 0);
}

}  // namespace

void TimelineWindow::zoom(double factor, double anchor) {
    const std::int64_t anchorNs = range_.timeAt(anchor);
    range_.spanNs = static_cast<std::int64_t>(
        std::clamp(static_cast<double>(range_.spanNs) / factor, double{shortestSpanNs}, 1e17));
    range_.startNs += anchorNs - range_.timeAt(anchor);
    sizing_ = Sizing::Chosen;
}

void TimelineWindow::pan(double distance) {
    range_.startNs = range_.timeAt(distance);
    sizing_ = Sizing::Chosen;
}

void TimelineWindow::showAll() {
    sizing_ = Sizing::All;
}

std::int64_t TimelineWindow::automaticSpanNs(const RunIndex& run) const {
    const History& history = run.history();
    const auto count = std::min(std::ssize(history.deliveries()), batchesInView - 1);
    if (run.trace().complete() && std::ssize(history.deliveries()) <= 2 * batchesInView)
        return history.head().timeNs - leadInNs(history);
    if (count == 0) return std::max(history.head().timeNs, expectedStepNs_ * batchesInView);
    const std::int64_t firstNs = history.delivery(0).delivered->timeNs;
    const std::int64_t periodNs = (history.delivery(static_cast<std::size_t>(count - 1)).delivered->timeNs - firstNs) /
                                  std::max<std::int64_t>(count - 1, 1);
    // A period close to the expected one is taken as that, so the scale holds still while a run gets going.
    return firstNs - leadInNs(history) +
           (periodNs < expectedStepNs_ * 11 / 10 ? expectedStepNs_ * 21 / 20 : periodNs) * batchesInView;
}

void TimelineWindow::update(const RunIndex& run) {
    const std::int64_t headNs = run.history().head().timeNs;
    const std::int64_t automaticNs = std::max(automaticSpanNs(run), shortestSpanNs);
    if (sizing_ == Sizing::Automatic) range_.spanNs = automaticNs;
    if (sizing_ == Sizing::All) range_ = {0, std::max(headNs, shortestSpanNs)};
    range_.spanNs = std::min(range_.spanNs, std::max(headNs, automaticNs));

    const std::int64_t cursorNs = run.state().now.timeNs;
    if (const double place = range_.fractionAt(cursorNs);
        std::exchange(followedNs_, cursorNs) != cursorNs && (place < 0 || place > 0.98)) {
        range_.startNs = cursorNs - range_.spanNs / 4;
    }
    if (const std::int64_t leadNs = leadInNs(run.history()); sizing_ == Sizing::Automatic && cursorNs >= leadNs)
        range_.startNs = std::max(range_.startNs, leadNs);
    const std::int64_t lastStartNs =
        headNs - (run.trace().complete() || sizing_ == Sizing::All ? range_.spanNs : range_.spanNs / 8);
    range_.startNs = std::max<std::int64_t>(0, std::min(range_.startNs, lastStartNs));
}

}  // namespace loaderscope::inline workbench
