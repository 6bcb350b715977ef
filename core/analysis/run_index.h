#pragma once

#include "core/analysis/detail.h"
#include "core/analysis/findings/rule_set.h"
#include "core/analysis/holders.h"
#include "core/state/journal.h"
#include "core/trace/trace_reader.h"

#include <chrono>

namespace loaderscope {

struct IndexLimits {
    std::uint64_t wholeDetailEvents = 1 << 21;  ///< A run of up to this many is indexed in detail all through.
    std::uint64_t stretchEvents = 1 << 18;      ///< Of a longer one, this many around the cursor are.
};

/// A trace with everything folded from it, and the state at one cursor. Every view is a query on this. For one thread.
///
/// A long trace that has its verdict opens from its outlines. Its detail, and what only the rules gather, are then
/// read on request.
class RunIndex {
public:
    using Budget = std::chrono::milliseconds;
    static constexpr Budget unhurried = std::chrono::hours(24);

    explicit RunIndex(TraceReader trace, IndexLimits limits = {});

    /// Folds in the events that the trace has gained, for about `budget` at most. Returns whether there were any.
    bool catchUp(Budget budget = unhurried);
    std::uint64_t eventCount() const { return newestState().eventCount; }
    bool caughtUp() const { return readFailure_ || eventCount() == trace_.eventCount(); }
    /// Why part of the trace cannot be read, if so.
    const std::optional<Error>& damage() const { return readFailure_ ? readFailure_ : trace_.damage(); }

    const TraceReader& trace() const { return trace_; }
    const Catalog& catalog() const { return outlined_ ? outlined_->catalog : rules_.catalog(); }
    const History& history() const { return history_; }
    Verdict verdict() const { return outlined_ ? outlined_->verdict : rules_.verdict(); }
    const State& newestState() const { return outlined_ ? outlined_->lastState : rules_.state(); }

    const Detail& detail() const { return *detail_; }
    /// Changes whenever detail() does.
    std::pair<Sequence, Sequence> detailExtent() const { return {detail_->first(), detail_->end()}; }
    bool hasDetailOf(std::int64_t startNs, std::int64_t endNs) const {
        return (detail_->first() == 0 || detail_->firstNs() <= startNs) &&
               (detail_->end() == eventCount() || detail_->lastNs() >= endNs);
    }
    bool lacksDetailAtCursor() const;
    /// Works towards detail around the cursor. Returns whether detail() has changed.
    bool fillDetail(Budget budget = unhurried);
    /// From the detail, or else from the state at the cursor.
    std::optional<NodeRecord> node(NodeId id) const;

    /// The share of the events that the next three have seen. judgeMore() raises it.
    double judgedFraction() const;
    void judgeMore(Budget budget = unhurried);
    const RequestLog& gpuRequests() const { return rules_.gpuRequests(); }
    const LoaderGroups& loaders() const { return rules_.loaders(); }
    const SampleLedger& ledger() const { return rules_.ledger(); }

    /// Just after the event at the cursor.
    const State& state() const { return state_; }
    /// Of that state. Several views ask, so it is kept until the cursor moves.
    const Holders& holders() const;
    Sequence cursor() const { return state_.now.sequence; }
    /// Stops at the newest event.
    void moveTo(Sequence sequence);
    /// To the last event at or before the time.
    void moveToTime(std::int64_t timeNs);

    /// Events `first` to `last`, inclusive. A failed read ends the visit early and shows in damage().
    void visit(Sequence first, Sequence last, const std::function<void(Sequence, const Event&)>& visitor) const;
    Event eventAt(Sequence sequence) const;

private:
    struct Outlined {
        Catalog catalog;
        Verdict verdict;
        State lastState;
    };
    struct DetailJob {
        State state;
        std::unique_ptr<Detail> detail;
        Sequence end = 0;
    };

    bool openFromOutlines();
    /// Visits events from where `next` says on, as far as `end` or the budget allows.
    void fold(const State& next, Sequence end, Budget budget, const std::function<void(const Event&)>& apply);
    void noteFailure(const Result<void>& result) const;

    mutable TraceReader trace_;  // Reading fills its cache of decoded chunks.
    mutable std::optional<Error> readFailure_;
    IndexLimits limits_;
    RuleSet rules_;
    History history_;
    std::optional<Outlined> outlined_;
    std::unique_ptr<Detail> detail_ = std::make_unique<Detail>();
    std::optional<DetailJob> detailJob_;
    State state_;
    Journal journal_;
    mutable std::optional<Holders> holders_;
};

}  // namespace loaderscope
