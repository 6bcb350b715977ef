#include "core/record/event_delay.h"

namespace loaderscope {

void EventDelay::pass(const Event& event) {
    constexpr std::size_t mostHeld = 500'000;
    if (!heldAfterNs_ || event.stamp.timeNs == 0) return out_(event);
    inOrder_.push_back(event);
    if (inOrder_.size() > mostHeld) holdAfter(inOrder_.front().stamp.timeNs);
}

void EventDelay::insert(const Event& event) {
    late_.emplace_hint(late_.end(), event.stamp.timeNs, event);
}

void EventDelay::holdAfter(std::optional<std::int64_t> timeNs) {
    heldAfterNs_ = timeNs;
    const auto letOutLateUpTo = [&](std::int64_t untilNs) {
        for (; !late_.empty() && late_.begin()->first <= untilNs; late_.erase(late_.begin()))
            out_(late_.begin()->second);
    };
    for (; !inOrder_.empty() && inOrder_.front().stamp.timeNs <= timeNs.value_or(INT64_MAX); inOrder_.pop_front()) {
        letOutLateUpTo(inOrder_.front().stamp.timeNs);
        out_(inOrder_.front());
    }
    letOutLateUpTo(timeNs.value_or(INT64_MAX));
}

}  // namespace loaderscope
