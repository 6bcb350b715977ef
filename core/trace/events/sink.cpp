#include "core/trace/events/sink.h"

#include "core/trace/events/activity.h"
#include "core/trace/events/event.h"

#include <chrono>
#include <sys/syscall.h>
#include <unistd.h>

namespace loaderscope::inline trace {

std::int64_t monotonicNs() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

EventSink::EventSink(Consumer consumer)
    : consumer_(std::move(consumer)), process_(static_cast<std::uint32_t>(::getpid())) {}

template <class Kind> void EventSink::record(Kind what, StackId stack) {
    if (!consumer_) return;
    Event event({.stack = stack}, std::move(what));
    publish(event);
}

void EventSink::publish(Event& event) {
    thread_local const auto thread = static_cast<std::uint32_t>(::syscall(SYS_gettid));
    event.stamp.process = process_;
    event.stamp.thread = thread;
    if (event.stamp.stack == StackId::None) event.stamp.stack = currentActivity().stack;
    const std::lock_guard lock(publishing_);
    event.stamp.timeNs = monotonicNs();
    consumer_(event);
}

StackId EventSink::site(std::string_view purpose, std::source_location where) {
    const std::lock_guard lock(definingSites_);
    if (const auto known = sites_.find(purpose); known != sites_.end()) return known->second;
    const auto stack = static_cast<StackId>(sites_.size() + 1);
    sites_.emplace(purpose, stack);
    record(event::StackDefined{stack, {{where.file_name(), where.line(), std::string(purpose), false}}});
    return stack;
}

#define LOADERSCOPE_INSTANTIATE(Name) template void EventSink::record(event::Name, StackId);
LOADERSCOPE_EACH_EVENT(LOADERSCOPE_INSTANTIATE)
#undef LOADERSCOPE_INSTANTIATE

}  // namespace loaderscope::inline trace
