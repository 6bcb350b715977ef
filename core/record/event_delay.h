#pragma once

#include "core/events/event.h"
#include "core/record/event_out.h"

#include <cstdint>
#include <deque>
#include <map>
#include <optional>

namespace loaderscope {

/// Holds events back for a source that tells of its own only afterwards, so that all come out in order of time. An
/// event with no time declares something that others may need, and is never held.
class EventDelay {
public:
    explicit EventDelay(EventOut out) : out_(std::move(out)) {}

    /// An event that comes in order.
    void pass(const Event& event);
    /// One from the late source. It waits for the next holdAfter().
    void insert(const Event& event);
    /// Lets out what is not later than that; with no time, everything.
    void holdAfter(std::optional<std::int64_t> timeNs);

private:
    EventOut out_;
    std::optional<std::int64_t> heldAfterNs_;
    std::deque<Event> inOrder_;
    std::multimap<std::int64_t, Event> late_;
};

}  // namespace loaderscope
