#include "core/workbench/navigation/player.h"

#include <algorithm>

namespace loaderscope::inline workbench {
namespace {

/// Playing keeps the run's own pace, within what an eye can follow and will wait for.
constexpr std::chrono::nanoseconds fastestPace = std::chrono::milliseconds(40);
constexpr std::chrono::nanoseconds slowestPace = std::chrono::seconds(1);

}  // namespace

std::optional<Stop> Player::stopUpTo(Sequence sequence) const {
    return watch_.stopAmong(cursor_.run().cursor(), sequence, cursor_, BreakpointWatch::Findings::NewOrAhead);
}

Player::Turn Player::playByTime() {
    constexpr std::int64_t framesInRun = 500;
    const auto now = std::chrono::steady_clock::now();
    if (now < movedAt_ + fastestPace) return {};
    movedAt_ = now;
    const RunIndex& run = cursor_.run();
    const Moment& head = run.history().head();
    const Sequence soon = run.history().sequenceBefore(run.state().now.timeNs + head.timeNs / framesInRun);
    const Sequence next =
        std::min(std::max(soon, run.cursor() + 1 + run.eventCount() / (4 * framesInRun)), head.sequence);
    if (std::optional<Stop> stop = stopUpTo(next)) return {false, std::move(stop)};
    cursor_.moveTo(next);
    return {true, next < head.sequence ? std::nullopt : std::optional(Stop{"That was the last event."})};
}

Player::Turn Player::playBatch(bool moreMayCome) {
    const History& history = cursor_.run().history();
    const std::size_t next = cursor_.position();
    if (next >= history.deliveries().size())
        return moreMayCome ? Turn{}
                           : Turn{false, stopUpTo(history.head().sequence).value_or(Stop{"That was the last batch."})};
    const Moment delivered = *history.delivery(next).delivered;
    const auto pace = std::clamp(std::chrono::nanoseconds(delivered.timeNs - cursor_.run().state().now.timeNs),
                                 fastestPace, slowestPace);
    const auto now = std::chrono::steady_clock::now();
    if (now < movedAt_ + pace) return {};
    movedAt_ = now - movedAt_ < 2 * pace ? movedAt_ + pace : now;
    if (std::optional<Stop> stop = stopUpTo(delivered.sequence)) return {false, std::move(stop)};
    cursor_.moveToDelivery(next);
    return {true, watch_.stopAt(*cursor_.batch())};
}

}  // namespace loaderscope::inline workbench
