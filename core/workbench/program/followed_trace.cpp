#include "core/workbench/program/followed_trace.h"

#include "core/trace/events/sink.h"
#include "core/views/index/run_index.h"

#include <cstring>
#include <fmt/format.h>

namespace loaderscope::inline workbench {

bool FollowedTrace::look(const RunIndex& run) {
    // A recorder takes readings several times within this, so a longer silence is its death or a pause.
    constexpr std::chrono::seconds longestSilence{15};
    const TraceReader& trace = run.trace();
    if (!hasLookedForProgram_ && run.eventCount() > 0) {
        hasLookedForProgram_ = true;
        if (!trace.complete()) program_ = ProgramControl::find(run.catalog());
    }
    if (program_) program_->look();
    const auto now = std::chrono::steady_clock::now();
    if (std::exchange(knownEvents_, trace.eventCount()).value_or(trace.eventCount()) != trace.eventCount())
        grewAt_ = now;
    const bool grewLately = grewAt_ && (now - *grewAt_ < longestSilence || (!program_ && run.newestState().paused));
    isGrowing_ = !trace.complete() && ((program_ && program_->isRecording()) || grewLately);
    output_.look();
    const ProgramStatus status = statusOf(run);
    return std::exchange(status_, status) != status;
}

bool FollowedTrace::wasReplaced(const RunIndex& run) const {
    return !run.trace().complete() && run.trace().wasReplaced();
}

ProgramStatus FollowedTrace::statusOf(const RunIndex& run) const {
    using Phase = ProgramStatus::Phase;
    ProgramStatus status{
        .isControlled = program_ && program_->isAttached(), .output = output_.text(), .outputPath = output_.path()};
    const auto say = [&](Phase phase, std::string text) {
        status.phase = phase;
        status.text = std::move(text);
        return status;
    };
    if (!program_ && !grewAt_ && !status.output) return status;
    if (const std::optional<event::ProcessEnded>& end = run.catalog().exit; end && run.caughtUp()) {
        if (end->signal)
            return say(Phase::Failed,
                       fmt::format("Ended by a signal: {}", ::strsignal(static_cast<int>(*end->signal))));
        if (end->exitCode.value_or(0) == 0) return say(Phase::Ended, "Finished");
        return say(Phase::Failed, fmt::format("Failed with exit status {}", *end->exitCode));
    }
    if (program_ && !program_->isRecording()) return say(Phase::Ended, "The recording has stopped");
    if (!isGrowing_) return say(Phase::Ended, "The trace has stopped growing");

    const History& history = run.history();
    const std::string elsewhere = status.isControlled ? ""
                                  : program_          ? ", under another window's control"
                                                      : " elsewhere";
    const bool isHolding = !program_ || program_->isHolding();
    if (isHolding && run.newestState().paused && !history.deliveries().empty()) {
        const std::uint64_t number = history.batch(history.deliveries().back())->start.number;
        const ProgramControl::Ranks ranks = program_ ? program_->ranks() : ProgramControl::Ranks{};
        status.warning = rankWarning(run);
        return say(Phase::Paused,
                   fmt::format("Paused{} before batch {}{}", program_ ? "" : elsewhere, formatCount(number),
                               ranks.all > 1 ? fmt::format(", on {} of {} ranks", ranks.held, ranks.all) : "") +
                       (program_ ? elsewhere : ""));
    }
    if (!status.isControlled || !isHolding) return say(Phase::Running, "Running" + elsewhere);
    return say(Phase::Pausing,
               history.deliveries().empty() ? "Running to its first batch" : "Running to its next batch");
}

std::string FollowedTrace::rankWarning(const RunIndex& run) const {
    constexpr std::int64_t secondNs = 1'000'000'000;
    constexpr std::int64_t timeToArriveNs = 3 * secondNs;
    const ProgramControl::Ranks ranks = program_ ? program_->ranks() : ProgramControl::Ranks{};
    const std::int64_t pausedNs = monotonicNs() - run.newestState().lastStampNs;
    const bool isAnyFree = ranks.held < ranks.all;
    if (ranks.all < 2 || pausedNs < std::min(ranks.timeoutNs / 2, isAnyFree ? timeToArriveNs : ranks.timeoutNs))
        return {};
    const std::string timeout = formatDuration(ranks.timeoutNs);
    const std::string left =
        formatDuration(std::max<std::int64_t>(ranks.timeoutNs - pausedNs, 0) / secondNs * secondNs);
    if (!isAnyFree) {
        return fmt::format("Collectives time out after {}. All ranks are held, so that matters only if one has a "
                           "collective under way.",
                           timeout);
    }
    return fmt::format("{} not held. One that waits in a collective gives up after {}, which ends the run: about {} "
                       "from now.",
                       formatCount(ranks.all - ranks.held, "rank is", "ranks are"), timeout, left);
}

}  // namespace loaderscope::inline workbench
