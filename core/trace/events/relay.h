#pragma once

#include "core/trace/events/event.h"

#include <functional>
#include <future>
#include <vector>

namespace loaderscope::inline trace {

/// Hands events, in order, to a consumer that works on another thread while more are made.
class EventRelay {
public:
    explicit EventRelay(std::function<void(const Event&)> consumer) : consumer_(std::move(consumer)) {}
    EventRelay(const EventRelay&) = delete;
    EventRelay& operator=(const EventRelay&) = delete;

    void push(const Event& event);
    /// Returns once the consumer has had every event. Without it, the last ones are dropped.
    void drain();

private:
    void handOver();

    std::function<void(const Event&)> consumer_;
    std::vector<Event> filling_;
    std::vector<Event> handed_;
    std::future<void> consumed_;  // Last, since its destructor waits for the thread that uses the others.
};

}  // namespace loaderscope::inline trace
