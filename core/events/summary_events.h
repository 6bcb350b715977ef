#pragma once

#include "core/events/memory_events.h"
#include "core/events/object_events.h"
#include "core/events/run_events.h"

#include <algorithm>

/// Events that stand in for earlier ones which a reader no longer has.
namespace loaderscope {

struct KeptSite {
    std::string role;
    StackId stack{};
    LOADERSCOPE_FIELDS(role, stack)
};

/// A Finding, without its places in the trace.
struct KeptFinding {
    std::string kind;
    std::string subject;
    std::uint32_t severity = 0;
    std::string title;
    std::string message;
    std::string fix;
    std::vector<Attribute> figures;
    std::vector<KeptSite> sites;
    std::vector<std::uint64_t> samples;
    std::string file;
    std::string cause;
    std::vector<std::string> possibleCauses;
    LOADERSCOPE_FIELDS(kind, subject, severity, title, message, fix, figures, sites, samples, file, cause,
                       possibleCauses)
};

/// A kind of finding that was judged on only a part of the run, so that there may be more than was found.
struct PartlyMeasured {
    /// From 0 to 1, of what `why` is about. Absent where nobody could count.
    std::optional<double> share() const {
        if (missed == 0) return std::nullopt;
        return static_cast<double>(seen) / (static_cast<double>(seen) + static_cast<double>(missed));
    }
    std::string whyWithShare() const {
        // It is rounded down, so that a gap never reads as 100%.
        const std::optional<double> part = share();
        if (!part) return why;
        return why + " (" + std::to_string(std::min(static_cast<int>(*part * 100), 99)) + "% was seen)";
    }

    std::string kind;
    std::string why;
    std::uint64_t seen = 0;
    std::uint64_t missed = 0;
    LOADERSCOPE_FIELDS(kind, why, seen, missed)
};

namespace event {

/// Totals of a stretch, ending here, whose events were dropped to keep the trace within its size.
struct SpanSummarised {
    static constexpr auto recordKind = LS_SPAN_SUMMARISED;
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

/// What the rules found while they still had every event. It replaces the one before.
struct VerdictKept {
    static constexpr auto recordKind = LS_VERDICT_KEPT;
    bool isFinal = false;
    std::vector<KeptFinding> findings;
    std::vector<Attribute> notMeasured;     ///< Kind and reason.
    std::vector<std::string> settledKinds;  ///< Not to be judged again, whether or not anything was found.
    std::vector<PartlyMeasured> partlyMeasured;
    LOADERSCOPE_FIELDS(isFinal, findings, notMeasured, settledKinds, partlyMeasured)
};

/// Brings back a freed block, which the state forgets, because it is about to be freed again. A block that was too
/// small to be recorded has no size and no stacks.
struct BlockRecalled {
    static constexpr auto recordKind = LS_BLOCK_RECALLED;
    Allocated allocation;
    StackId allocatedStack{};
    std::uint64_t allocatedAgoNs = 0;
    StackId freedStack{};
    std::uint64_t freedAgoNs = 0;
    ObjectCreated by;
    LOADERSCOPE_FIELDS(allocation, allocatedStack, allocatedAgoNs, freedStack, freedAgoNs, by)
};

}  // namespace event
}  // namespace loaderscope
