#include "core/analysis/run_index.h"

#include "core/events/event.h"

namespace loaderscope {

bool RunIndex::catchUp(std::chrono::milliseconds budget) {
    constexpr std::uint64_t eventsPerClockCheck = 2048;
    const auto deadline = std::chrono::steady_clock::now() + budget;
    const std::uint64_t before = eventCount();
    trace_.refresh();
    while (!caughtUp() && std::chrono::steady_clock::now() < deadline) {
        noteFailure(trace_.forEach(eventCount(), eventCount() + eventsPerClockCheck, [&](const Event& event) {
            rules_.apply(event);
            history_.apply(event, rules_.state());
        }));
    }
    return eventCount() != before;
}

void RunIndex::moveTo(Sequence sequence) {
    if (eventCount() > 0) noteFailure(trace_.seek(state_, std::min(sequence, eventCount() - 1) + 1));
}

void RunIndex::moveToTime(std::int64_t timeNs) {
    moveTo(history_.sequenceBefore(timeNs));
    while (state_.now.timeNs <= timeNs && state_.eventCount < eventCount() && !readFailure_) moveTo(cursor() + 1);
    if (state_.now.timeNs > timeNs && cursor() > 0) moveTo(cursor() - 1);
}

void RunIndex::visit(Sequence first, Sequence last, const std::function<void(Sequence, const Event&)>& visitor) const {
    noteFailure(
        trace_.forEach(first, std::min(last + 1, eventCount()), [&](const Event& event) { visitor(first++, event); }));
}

Event RunIndex::eventAt(Sequence sequence) const {
    Event found;
    visit(sequence, sequence, [&](Sequence, const Event& event) { found = event; });
    return found;
}

void RunIndex::noteFailure(const Result<void>& result) const {
    if (!result && !readFailure_) readFailure_ = result.error();
}

}  // namespace loaderscope
