#pragma once

#include "core/analysis/findings/rule_set.h"
#include "core/analysis/history.h"
#include "core/trace/trace_reader.h"

#include <chrono>

namespace loaderscope {

/// A trace with everything folded from it, and the state at one cursor. Every view is a query on this. For one thread.
class RunIndex {
public:
    explicit RunIndex(TraceReader trace) : trace_(std::move(trace)) { rules_.keepAllEpochs(); }

    /// Folds in the events that the trace has gained, for about `budget` at most. Returns whether there were any.
    bool catchUp(std::chrono::milliseconds budget = std::chrono::hours(1));
    std::uint64_t eventCount() const { return rules_.state().eventCount; }
    bool caughtUp() const { return readFailure_ || eventCount() == trace_.eventCount(); }
    /// Why part of the trace cannot be read, if so.
    const std::optional<Error>& damage() const { return readFailure_ ? readFailure_ : trace_.damage(); }

    const TraceReader& trace() const { return trace_; }
    const Catalog& catalog() const { return rules_.catalog(); }
    const History& history() const { return history_; }
    Verdict verdict() const { return rules_.verdict(); }
    const State& newestState() const { return rules_.state(); }
    const RequestLog& gpuRequests() const { return rules_.gpuRequests(); }
    const LoaderGroups& loaders() const { return rules_.loaders(); }
    const SampleLedger& ledger() const { return rules_.ledger(); }

    /// Just after the event at the cursor.
    const State& state() const { return state_; }
    Sequence cursor() const { return state_.now.sequence; }
    /// Stops at the newest event.
    void moveTo(Sequence sequence);
    /// To the last event at or before the time.
    void moveToTime(std::int64_t timeNs);

    /// Events `first` to `last`, inclusive. A failed read ends the visit early and shows in damage().
    void visit(Sequence first, Sequence last, const std::function<void(Sequence, const Event&)>& visitor) const;
    Event eventAt(Sequence sequence) const;

private:
    void noteFailure(const Result<void>& result) const;

    mutable TraceReader trace_;  // Reading fills its cache of decoded chunks.
    mutable std::optional<Error> readFailure_;
    RuleSet rules_;
    History history_;
    State state_;
};

}  // namespace loaderscope
