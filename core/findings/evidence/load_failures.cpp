#include "core/findings/evidence/load_failures.h"

#include "core/trace/events/event.h"

#include <algorithm>

namespace loaderscope::inline findings {

std::vector<LoadFailure> LoadFailures::observe(const Event& event, const RunSoFar& run) {
    if (const auto* failed = event.as<event::SampleFailed>()) {
        const BatchState* state = run.state.batch(failed->batch);
        LoadFailure failure{*failed, state ? state->start : event::BatchBegan{failed->batch}, run.state.now};
        if (run.loaders[failure.batch.loader].declared.startMethod.empty()) return {std::move(failure)};
        loops_[failure.batch.loader].ahead.push_back(std::move(failure));
    } else if (const auto* began = event.as<event::WaitBegan>()) {
        loops_[began->loader].isWaiting = true;
        loops_[began->loader].process = event.stamp.process;
    } else if (const Delivery* delivery = run.deliveries.now()) {
        return endWait(delivery->batch.start.loader, true);
    } else if (const auto* back = event.as<event::WaitEnded>()) {
        return endWait(back->loader, true);
    } else if (const auto* ended = event.as<event::EpochEnded>()) {
        return endWait(ended->loader, loops_[ended->loader].isWaiting);
    } else if (const auto* dropped = event.as<event::BatchConsumed>()) {
        for (auto& [id, loop] : loops_) {
            // A worker says this too, of a batch that it could not make.
            if (loop.process != event.stamp.process) continue;
            const auto isDropped = [&](const LoadFailure& failure) { return failure.what.batch == dropped->batch; };
            if (const auto found = std::ranges::find_if(loop.ahead, isDropped);
                found != loop.ahead.end() && !loop.firstDropped)
                loop.firstDropped = *found;
            std::erase_if(loop.ahead, isDropped);
        }
    } else if (const auto* exit = event.as<event::ProcessEnded>(); exit && exit->exitCode != 0U) {
        for (auto& [id, loop] : loops_) loop.hasDied |= loop.process == event.stamp.process;
    }
    return {};
}

std::vector<LoadFailure> LoadFailures::endWait(LoaderId loader, bool hasGoneOn) {
    Loop& loop = loops_[loader];
    loop.isWaiting = false;
    return hasGoneOn ? std::exchange(loop.ahead, {}) : std::vector<LoadFailure>{};
}

std::vector<LoadFailure> LoadFailures::awaited() const {
    std::vector<LoadFailure> failures;
    for (const auto& [id, loop] : loops_) {
        if (loop.isWaiting) failures.insert(failures.end(), loop.ahead.begin(), loop.ahead.end());
    }
    return failures;
}

std::vector<LoadFailure> LoadFailures::unasked() const {
    std::vector<LoadFailure> failures;
    for (const auto& [id, loop] : loops_) {
        if (loop.hasDied) continue;
        if (loop.firstDropped)
            failures.push_back(*loop.firstDropped);
        else if (!loop.isWaiting && !loop.ahead.empty())
            failures.push_back(loop.ahead.front());
    }
    return failures;
}

}  // namespace loaderscope::inline findings
