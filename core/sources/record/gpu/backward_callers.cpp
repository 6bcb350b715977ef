#include "core/sources/record/gpu/backward_callers.h"

#include <algorithm>

namespace loaderscope::inline sources {

void BackwardCallers::noteCall(bool isBeginning, const CallContext& now) {
    // Checkpointing starts a pass within a pass, which is still the first caller's.
    if (autogradThreads_.contains(now.stamp.thread)) return;
    if (isBeginning && now.stack)
        callers_[now.stamp.thread] = now.stack;
    else
        callers_.erase(now.stamp.thread);
}

const KnownStack* BackwardCallers::complete(const CallContext& now) {
    if (callers_.empty() || !now.stack || !autogradThreads_.contains(now.stamp.thread)) return now.stack;
    const KnownStack* caller = callers_.begin()->second;
    if (std::ranges::any_of(callers_, [&](const auto& other) { return other.second->site != caller->site; }))
        return now.stack;
    const auto [entry, isNew] = joined_.try_emplace({now.stack, caller});
    if (isNew) {
        // What lies outside a node of the graph is only the thread's loop.
        std::vector<const KnownFrame*> frames = now.stack->frames;
        const auto node = std::ranges::find(frames, true, &KnownFrame::isAutogradNode);
        if (node != frames.end() && !now.stack->site) frames.erase(node + 1, frames.end());
        frames.insert(frames.end(), caller->frames.begin(), caller->frames.end());
        entry->second = stacks_.intern(frames);
    }
    return entry->second;
}

}  // namespace loaderscope::inline sources
