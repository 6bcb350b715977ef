#include "core/trace/events/relay.h"

namespace loaderscope::inline trace {

void EventRelay::push(const Event& event) {
    constexpr std::size_t eventsPerTurn = 8192;
    filling_.push_back(event);
    if (filling_.size() == eventsPerTurn) handOver();
}

void EventRelay::drain() {
    if (consumed_.valid()) consumed_.get();
    for (const Event& event : filling_) consumer_(event);
    filling_.clear();
}

void EventRelay::handOver() {
    if (consumed_.valid()) consumed_.get();
    handed_.swap(filling_);
    filling_.clear();
    consumed_ = std::async(std::launch::async, [this] {
        for (const Event& event : handed_) consumer_(event);
    });
}

}  // namespace loaderscope::inline trace
