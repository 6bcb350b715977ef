#include "core/analysis/naming.h"
#include "core/workbench/live_run.h"
#include "core/workbench/navigator.h"
#include "core/workbench/program_control.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope {
namespace {

using namespace std::chrono_literals;

/// Playing keeps the run's own pace, within what an eye can follow and will wait for.
constexpr std::chrono::nanoseconds fastestPace = 40ms;
constexpr std::chrono::nanoseconds slowestPace = 1s;
/// The run stays this far ahead of a playing cursor, so that it need not pause after every batch.
constexpr std::size_t playingLeadBatches = 4;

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

void Navigator::noteFindingsSoFar() {
    findingsBeforePlaying_.clear();
    for (const Finding& finding : verdict_.findings) findingsBeforePlaying_.insert(keyOf(finding));
}

void Navigator::setPlaying(bool playing) {
    stopMoving();
    lastPlayedAt_ = {};
    noteFindingsSoFar();
    if (playing && selection_.kind == Selection::Kind::Finding) selection_ = {};
    if (controlsProgram() && playing) program_->play(followedLoader_);
    if (controlsProgram() && !playing) program_->pause();
    if (controlsProgram() || (isGrowing_ && playing))
        trackHead();
    else
        playing_ = playing;
}

bool Navigator::playOnByTime() {
    constexpr std::int64_t framesInRun = 500;
    const auto now = std::chrono::steady_clock::now();
    if (now < lastPlayedAt_ + fastestPace) return false;
    lastPlayedAt_ = now;
    const History& history = run_.history();
    const Sequence soon = history.sequenceBefore(run_.state().now.timeNs + history.head().timeNs / framesInRun);
    const Sequence next =
        std::min(std::max(soon, run_.cursor() + 1 + run_.eventCount() / (4 * framesInRun)), history.head().sequence);
    if (stopAtBreakpoint(run_.cursor(), next)) return true;
    moveCursor(next);
    playing_ = next < history.head().sequence;
    if (!playing_) notice_ = "That was the last event.";
    return true;
}

bool Navigator::playOn() {
    if (!hasBatches()) return playOnByTime();
    const History& history = run_.history();
    const std::size_t next = position();
    if (live_) live_->allow(next + playingLeadBatches);
    if (next >= history.deliveries().size()) {
        if (moreMayCome()) return false;
        if (!stopAtBreakpoint(run_.cursor(), history.head().sequence)) notice_ = "That was the last batch.";
        playing_ = false;
        return true;
    }
    const BatchLife& batch = history.delivery(next);
    const auto pace = std::clamp(std::chrono::nanoseconds(batch.delivered->timeNs - run_.state().now.timeNs),
                                 fastestPace, slowestPace);
    const auto now = std::chrono::steady_clock::now();
    if (now < lastPlayedAt_ + pace) return false;
    lastPlayedAt_ = now - lastPlayedAt_ < 2 * pace ? lastPlayedAt_ + pace : now;
    if (stopAtBreakpoint(run_.cursor(), batch.delivered->sequence)) return true;
    moveToDelivery(next);

    if (breakpoints_.onBatch == batch.start.number) {
        playing_ = false;
        notice_ = fmt::format("Stopped at batch {}.", batch.start.number);
    }
    if (!breakpoints_.onSample) return true;
    const std::uint64_t sample = *breakpoints_.onSample;
    if (batch_->slotOf(sample) || std::ranges::count(batch_->failures, sample, &event::SampleFailed::sample) > 0) {
        playing_ = false;
        select(Selection::ofSample(sample));
        notice_ = fmt::format("Stopped at sample {}.", sample);
    }
    return true;
}

bool Navigator::stopAtBreakpoint(Sequence after, Sequence upTo) {
    std::optional<Sequence> rise;
    std::string risenSpace;
    for (const auto& [id, space] : run_.history().spaces()) {
        const event::SpaceDeclared* declared = run_.catalog().space(id);
        if (!breakpoints_.onMemoryBytes || !declared || declared->kind != breakpoints_.memoryKind) continue;
        if (const auto sequence = nextRise(space, after, rise.value_or(upTo), *breakpoints_.onMemoryBytes)) {
            rise = sequence;
            risenSpace = declared->name;
        }
    }
    const Finding* first = nullptr;
    for (const Finding& finding : verdict_.findings) {
        // A rule may need later batches as proof, so a new finding can point behind the cursor.
        const bool unseen =
            (finding.at.sequence > after && !controlsProgram()) || !findingsBeforePlaying_.contains(keyOf(finding));
        if (breakpoints_.onFinding && unseen && finding.at.sequence <= rise.value_or(upTo) &&
            (!first || finding.at.sequence < first->at.sequence))
            first = &finding;
    }
    if (first) {
        select(Selection::ofFinding(keyOf(*first)));
        notice_ = "Stopped at a finding.";
    } else if (rise) {
        stopMoving();
        moveCursor(*rise);
        notice_ = fmt::format("Stopped: {}{} reached {}.", risenSpace, risenSpace.ends_with("memory") ? "" : " memory",
                              formatBytes(*breakpoints_.onMemoryBytes));
    }
    return first || rise;
}

}  // namespace loaderscope
