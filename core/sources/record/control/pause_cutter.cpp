#include "core/sources/record/control/pause_cutter.h"

namespace loaderscope::inline sources {
namespace {

/// These would pile up at one moment, and show rates that no time has passed for.
bool isReading(const Event& event) {
    using event::CounterRead;
    const auto* counter = event.as<CounterRead>();
    return event.as<event::ProcessRead>() || event.as<event::MachineRead>() ||
           (counter &&
            (counter->name == CounterRead::deviceUsedBytes || counter->name == CounterRead::deviceBusyPercent));
}

}  // namespace

void PauseCutter::pass(const Event& event) {
    const ThreadKey thread{event.stamp.process, event.stamp.thread};
    if (event.as<event::PauseBegan>()) {
        if (held_.empty()) {
            clockNs_ = event.stamp.timeNs;
            out_(event);
        }
        held_.insert(thread);
        return;
    }
    if (event.as<event::PauseEnded>()) {
        if (held_.erase(thread) > 0 && held_.empty()) out_(event);
        return;
    }
    if (event.as<event::ProcessEnded>()) forgetProcess(event.stamp);
    if (isPaused())
        passWhilePaused(event);
    else
        out_(event);
    if (event.as<event::BatchBegan>()) loading_.insert(thread);
    if (event.as<event::BatchReady>()) loading_.erase(thread);
}

void PauseCutter::passWhilePaused(const Event& event) {
    if (isReading(event)) return;
    const std::int64_t timeNs = event.stamp.timeNs;
    if (loading_.empty() && event.as<event::BatchBegan>()) {
        // The clock skips what lies before the end of a pause.
        out_(Event({timeNs}, event::PauseEnded{}));
        out_(Event({timeNs}, event::PauseBegan{}));
    }
    if (!loading_.empty() || event.as<event::BatchBegan>()) clockNs_ = std::max(clockNs_, timeNs);
    if (timeNs <= clockNs_) return out_(event);
    Event stopped = event;
    stopped.stamp.timeNs = clockNs_;
    out_(stopped);
}

void PauseCutter::forgetProcess(const Stamp& end) {
    const auto isItsOwn = [&](const ThreadKey& thread) { return thread.first == end.process; };
    std::erase_if(loading_, isItsOwn);
    if (std::erase_if(held_, isItsOwn) > 0 && held_.empty()) out_(Event({end.timeNs}, event::PauseEnded{}));
}

}  // namespace loaderscope::inline sources
