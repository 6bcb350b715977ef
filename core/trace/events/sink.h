#pragma once

#include "core/base/ids.h"

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <source_location>
#include <string>
#include <string_view>

namespace loaderscope::inline trace {

struct Event;

/// Puts the events of any number of threads into one order, stamps them, and hands out their ids.
class EventSink {
public:
    /// Called for one event at a time, with times that never fall. It must not call back into the sink.
    using Consumer = std::function<void(const Event&)>;

    /// With no consumer, events are dropped and ids still count.
    explicit EventSink(Consumer consumer = {});

    /// `Kind` is a struct of namespace `event`. The stack defaults to that of the thread's Activity.
    template <class Kind> void record(Kind what, StackId stack = StackId::None);

    template <class Id> Id newId() { return static_cast<Id>(lastId_.fetch_add(1, std::memory_order_relaxed) + 1); }

    /// A one-frame stack for our own code, defined on first use. `purpose` stands in for the function's name.
    StackId site(std::string_view purpose, std::source_location where = std::source_location::current());

private:
    void publish(Event& event);

    Consumer consumer_;
    std::uint32_t process_;
    std::atomic<std::uint64_t> lastId_{0};
    std::mutex publishing_;
    std::mutex definingSites_;
    std::map<std::string, StackId, std::less<>> sites_;
};

/// The clock of every stamp.
std::int64_t monotonicNs();

}  // namespace loaderscope::inline trace
