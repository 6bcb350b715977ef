#pragma once

#include "core/findings/rule_set.h"
#include "core/trace/file/trace_reader.h"
#include "core/trace/state/undo_log.h"
#include "core/views/index/cursor_account.h"
#include "core/views/index/holders.h"
#include "core/views/index/range_index.h"

#include <chrono>

namespace loaderscope::inline views {

struct IndexLimits {
    std::uint64_t wholeRangeEvents = 1 << 21;  ///< A run of up to this many is indexed in detail all through.
    std::uint64_t stretchEvents = 1 << 18;     ///< Of a longer one, this many around the cursor are.
};

/// A trace with everything folded from it, and the state at one cursor. Every view is a query on this. For one thread.
///
/// A long trace that has its verdict opens from its history chunks. Its detail, and what only the rules gather, are
/// then read on request.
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
    const Catalog& catalog() const { return summarised_ ? summarised_->catalog : rules_.catalog(); }
    const History& history() const { return history_; }
    Verdict verdict() const { return summarised_ ? summarised_->verdict : rules_.verdict(); }
    const State& newestState() const { return summarised_ ? summarised_->lastState : rules_.state(); }

    const RangeIndex& range() const { return *range_; }
    /// Changes whenever range() does.
    std::pair<Sequence, Sequence> rangeExtent() const { return {range_->first(), range_->end()}; }
    bool hasIndexed(std::int64_t startNs, std::int64_t endNs) const {
        return (range_->first() == 0 || range_->firstNs() <= startNs) &&
               (range_->end() == eventCount() || range_->lastNs() >= endNs);
    }
    bool lacksIndexAtCursor() const;
    /// Works towards detail around the cursor. Returns whether range() has changed.
    bool indexAroundCursor(Budget budget = unhurried);
    /// From the detail, or else from the state at the cursor.
    std::optional<NodeRecord> node(NodeId id) const;

    /// The share of the events that the next four have seen. judgeMore() raises it.
    double judgedFraction() const;
    void judgeMore(Budget budget = unhurried);
    const RequestLog& gpuRequests() const { return rules_.gpuRequests(); }
    const LoaderGroups& loaders() const { return rules_.loaders(); }
    const LoadingTimes& loading() const { return rules_.loading(); }
    const SampleLedger& ledger() const { return rules_.ledger(); }

    /// Just after the event at the cursor.
    const State& state() const { return state_; }
    /// Of that state. Several views ask, so it is kept until the cursor moves.
    const Holders& holders() const;
    /// Likewise. It is empty unless hasOwners().
    const CursorAccount& owners() const;
    bool hasOwners() const { return CursorAccount::isKnown(history_, catalog()); }
    Sequence cursor() const { return state_.now.sequence; }
    /// Stops at the newest event.
    void moveTo(Sequence sequence);
    /// To the last event at or before the time.
    void moveToTime(std::int64_t timeNs);

    /// Events `first` to `last`, inclusive. A failed read ends the visit early and shows in damage().
    void visit(Sequence first, Sequence last, const std::function<void(Sequence, const Event&)>& visitor) const;
    Event eventAt(Sequence sequence) const;

private:
    struct InHistory {
        Catalog catalog;
        Verdict verdict;
        State lastState;
    };
    struct RangeJob {
        State state;
        std::unique_ptr<RangeIndex> indexed;
        Sequence end = 0;
    };

    bool openFromHistoryChunks();
    /// Visits events from where `next` says on, as far as `end` or the budget allows.
    void fold(const State& next, Sequence end, Budget budget, const std::function<void(const Event&)>& apply);
    void noteFailure(const Result<void>& result) const;

    mutable TraceReader trace_;  // Reading fills its cache of decoded chunks.
    mutable std::optional<Error> readFailure_;
    IndexLimits limits_;
    RuleSet rules_;
    History history_;
    std::optional<InHistory> summarised_;
    std::unique_ptr<RangeIndex> range_ = std::make_unique<RangeIndex>();
    std::optional<RangeJob> rangeJob_;
    State state_;
    mutable UndoLog undoLog_;  // The holders take its changes as they are asked for.
    mutable bool areHoldersStale_ = false;
    mutable std::optional<Holders> holders_;
    mutable std::optional<CursorAccount> owners_;
};

}  // namespace loaderscope::inline views
