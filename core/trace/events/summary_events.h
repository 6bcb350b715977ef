#pragma once

#include "core/trace/events/memory_events.h"
#include "core/trace/events/object_events.h"
#include "core/trace/events/verdict.h"

#include <algorithm>

/// Events that stand in for earlier ones which a reader no longer has.
namespace loaderscope::inline trace {

namespace event {

/// Totals of a stretch, ending here, whose events were dropped to keep the trace within its size.
struct SpanSummarised {
    static constexpr EventDeclaration declaration{.number = 20, .retention = Retention::Overview};
    std::uint64_t events = 0;
    std::uint64_t batches = 0;
    std::uint64_t samples = 0;
    std::uint64_t waitNs = 0;
    std::uint64_t peakHostBytes = 0;
    std::uint64_t durationNs = 0;
    LOADERSCOPE_FIELDS(events, batches, samples, waitNs, peakHostBytes, durationNs)

    void add(const SpanSummarised& other) {
        events += other.events;
        batches += other.batches;
        samples += other.samples;
        waitNs += other.waitNs;
        peakHostBytes = std::max(peakHostBytes, other.peakHostBytes);
        durationNs += other.durationNs;
    }
};

/// What the rules found while they still had every event. It replaces the one before. A trace's last summary
/// holds one too, and only there are its findings' places those of the trace.
struct VerdictKept {
    static constexpr EventDeclaration declaration{.number = 21, .sentence = "The findings so far are kept"};
    bool isFinal = false;
    Verdict verdict;
    std::vector<std::string> settledKinds;  ///< Not to be judged again, whether or not anything was found.
    LOADERSCOPE_FIELDS(isFinal, verdict.findings, verdict.notMeasured, settledKinds, verdict.partlyMeasured)
};

/// Brings back a freed block, which the state forgets, because it is about to be freed again. A block that was too
/// small to be recorded has no size and no stacks.
struct BlockRecalled {
    static constexpr EventDeclaration declaration{22};
    Allocated allocation;
    StackId allocatedStack{};
    std::uint64_t allocatedAgoNs = 0;
    StackId freedStack{};
    std::uint64_t freedAgoNs = 0;
    ObjectCreated by;
    LOADERSCOPE_FIELDS(allocation, allocatedStack, allocatedAgoNs, freedStack, freedAgoNs, by)
};

}  // namespace event
}  // namespace loaderscope::inline trace
