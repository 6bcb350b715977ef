#include "core/views/index/run_index.h"

#include "core/trace/events/event.h"

namespace loaderscope::inline views {

RunIndex::RunIndex(TraceReader trace, IndexLimits limits) : trace_(std::move(trace)), limits_(limits) {
    rules_.keepAllEpochs();
}

void RunIndex::fold(const State& next, Sequence end, Budget budget, const std::function<void(const Event&)>& apply) {
    constexpr std::uint64_t eventsPerClockCheck = 2048;
    const auto deadline = std::chrono::steady_clock::now() + budget;
    while (next.eventCount < end && !readFailure_ && std::chrono::steady_clock::now() < deadline)
        noteFailure(trace_.forEach(next.eventCount, std::min(next.eventCount + eventsPerClockCheck, end), apply));
}

bool RunIndex::openFromHistoryChunks() {
    History history;
    InHistory summarised;
    std::optional<Verdict> verdict;
    bool isSound = true;
    const bool isCovered = trace_.visitHistoryChunks([&](const HistoryChunk& historyChunk) {
        isSound = isSound && history.apply(historyChunk, [&](const Event& event) { summarised.catalog.apply(event); });
        verdict = historyChunk.verdict ? std::optional(historyChunk.verdict->verdict) : std::nullopt;
    });
    if (!isCovered || !isSound || !verdict || !trace_.seek(summarised.lastState, trace_.eventCount())) return false;
    for (Finding& finding : verdict->findings) finding.severity = std::min(finding.severity, Severity::Note);
    summarised.verdict = std::move(*verdict);
    summarised_ = std::move(summarised);
    history_ = std::move(history);
    return true;
}

bool RunIndex::catchUp(Budget budget) {
    const std::uint64_t before = eventCount();
    trace_.refresh();
    if (summarised_) return false;
    if (before == 0 && trace_.complete() && openFromHistoryChunks()) return true;
    fold(rules_.state(), trace_.eventCount(), budget, [&](const Event& event) {
        const std::uint64_t room = range_->first() == 0 ? limits_.wholeRangeEvents : 2 * limits_.stretchEvents;
        const bool extendsRange = range_->end() == eventCount() && range_->end() - range_->first() < room;
        rules_.apply(event);
        history_.apply(event, rules_.state());
        if (extendsRange) range_->apply(event, rules_.state(), history_);
    });
    return eventCount() != before;
}

bool RunIndex::lacksIndexAtCursor() const {
    const std::uint64_t margin = limits_.stretchEvents / 8;
    return !readFailure_ && (range_->first() > cursor() - std::min(cursor(), margin) ||
                             range_->end() < std::min(cursor() + margin, eventCount()));
}

bool RunIndex::indexAroundCursor(Budget budget) {
    if (rangeJob_ && (cursor() < rangeJob_->indexed->first() || cursor() > rangeJob_->end)) rangeJob_.reset();
    if (!lacksIndexAtCursor()) {
        rangeJob_.reset();
        return false;
    }
    if (!rangeJob_) {
        const bool fitsWhole = eventCount() <= limits_.wholeRangeEvents;
        const Sequence first = fitsWhole ? 0 : cursor() - std::min(cursor(), limits_.stretchEvents / 4);
        State before;
        noteFailure(trace_.seek(before, first));
        auto indexed = std::make_unique<RangeIndex>(before);
        rangeJob_ = {std::move(before), std::move(indexed), fitsWhole ? eventCount() : first + limits_.stretchEvents};
    }
    RangeJob& job = *rangeJob_;
    const Sequence end = std::min(job.end, eventCount());
    fold(job.state, end, budget, [&](const Event& event) {
        job.state.apply(event);
        job.indexed->apply(event, job.state, history_);
    });
    if (job.state.eventCount < end) return false;
    range_ = std::move(job.indexed);
    rangeJob_.reset();
    return true;
}

std::optional<NodeRecord> RunIndex::node(NodeId id) const {
    if (std::optional<NodeRecord> record = range_->node(id)) return record;
    if (const ObjectState* object = state_.object(id))
        return NodeRecord{.created = object->created.sequence, .createdNs = object->created.timeNs};
    const BlockState* block = state_.block(id);
    if (!block) return std::nullopt;
    NodeRecord record{.created = block->allocated.sequence, .createdNs = block->allocated.timeNs};
    if (block->live()) return record;
    record.ended = block->releases.front().at.sequence;
    record.endedNs = block->releases.front().at.timeNs;
    return record;
}

double RunIndex::judgedFraction() const {
    const std::uint64_t judged = rules_.state().eventCount;
    return judged == eventCount() || readFailure_ ? 1 : static_cast<double>(judged) / static_cast<double>(eventCount());
}

void RunIndex::judgeMore(Budget budget) {
    fold(rules_.state(), eventCount(), budget, [&](const Event& event) { rules_.apply(event); });
}

const Holders& RunIndex::holders() const {
    if (holders_ && !areHoldersStale_) return *holders_;
    areHoldersStale_ = false;
    std::optional<UndoLog::Changes> changes = undoLog_.takeChanges(state_);
    if (!holders_ || !changes) return holders_.emplace(state_);
    holders_->update(state_, std::move(*changes));
    return *holders_;
}

const CursorAccount& RunIndex::owners() const {
    static const State nothing;
    if (!owners_ || owners_->censusVersion != history_.censuses().version() || owners_->catalog != &catalog())
        owners_.emplace(history_, catalog(), hasOwners() ? state_ : nothing);
    return *owners_;
}

void RunIndex::moveTo(Sequence sequence) {
    const std::uint64_t wanted = eventCount() == 0 ? 0 : std::min(sequence, eventCount() - 1) + 1;
    if (wanted == state_.eventCount) return;
    areHoldersStale_ = true;
    owners_.reset();
    noteFailure(trace_.seek(state_, wanted, &undoLog_));
}

void RunIndex::moveToTime(std::int64_t timeNs) {
    moveTo(history_.sequenceBefore(timeNs));
    areHoldersStale_ = true;
    owners_.reset();
    for (bool isThere = false; !isThere && state_.eventCount < eventCount() && !readFailure_;) {
        visit(state_.eventCount, state_.eventCount + 63, [&](Sequence, const Event& event) {
            isThere = isThere || state_.timeAfter(event) > timeNs;
            if (!isThere) state_.apply(event);
        });
    }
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

}  // namespace loaderscope::inline views
