#include "core/workbench/navigator.h"

#include "core/analysis/naming.h"
#include "core/events/event.h"
#include "core/workbench/live_run.h"
#include "core/workbench/program_control.h"

#include <algorithm>
#include <fmt/format.h>
#include <numeric>

namespace loaderscope {
namespace {

/// A key held down at the head of a run must not build up a long backlog.
constexpr std::size_t maxWaitingMoves = 3;

}  // namespace

void Navigator::stopMoving() {
    playing_ = tracksHead_ = false;
    notice_.clear();
}

void Navigator::giveUpMoves() {
    moves_.clear();
    steppedAt_.reset();
}

void Navigator::begin(Move move) {
    stopMoving();
    if (batch_) giveUpMoves();  // Otherwise the way to the first batch would be given up too.
    moves_.push_back(std::move(move));
    advance();
}

bool Navigator::advance() {
    bool changed = false;
    // The batch on show may have gained events since it was read.
    if (batch_ && !batch_->record.consumed) showBatch(batch_->record.start.batch);
    while (!moves_.empty() && moves_.front()()) {
        moves_.pop_front();
        steppedAt_.reset();
        changed = true;
    }
    changed = watchProgram() || changed;
    if (tracksHead_) return keepUpWithHead() || changed;
    return (playing_ && moves_.empty() && playOn()) || changed;
}

bool Navigator::moreMayCome() const {
    return !run_.caughtUp() || isGrowing_ || (live_ && !run_.trace().complete() && !run_.damage());
}

bool Navigator::awaitDeliveries(std::size_t count) {
    if (live_) live_->allow(count);
    return run_.history().deliveries().size() >= count || !moreMayCome();
}

std::size_t Navigator::position() const {
    const std::optional<Moment> delivered = batch_ ? batch_->record.delivered : std::nullopt;
    const bool isOnBatch = delivered && (selection_.slot || delivered->sequence <= run_.cursor());
    return run_.history().deliveriesUpTo(isOnBatch ? delivered->sequence : run_.cursor());
}

void Navigator::showBatch(BatchId id) {
    const BatchLife* record = run_.history().batch(id);
    const auto progressOf = [](const BatchLife& batch) {
        return std::tuple(batch.start.batch, batch.ready.has_value(), batch.delivered.has_value(),
                          batch.consumed.has_value());
    };
    if (!batch_ || !record || progressOf(batch_->record) != progressOf(*record)) batch_ = queryBatch(run_, id);
}

void Navigator::moveCursor(Sequence sequence) {
    run_.moveTo(sequence);
    followCursor();
}

void Navigator::moveToDelivery(std::size_t position) {
    moveCursor(run_.history().delivery(position).delivered->sequence);
}

void Navigator::followCursor() {
    const History& history = run_.history();
    if (!history.deliveries().empty())
        showBatch(history.deliveries()[std::max<std::size_t>(history.deliveriesUpTo(run_.cursor()), 1) - 1]);
    if (batch_ && !tracksHead_) rank_ = batch_->record.rank;
    carrySelection();
}

void Navigator::carrySelection() {
    // A selected slot stays selected from batch to batch, so that stepping compares like with like.
    if (selection_.kind == Selection::Kind::Sample && selection_.slot && batch_ && !batch_->slots.empty()) {
        selection_ = Selection::ofSlot(batch_->record.start.batch,
                                       std::min<std::uint32_t>(*selection_.slot, batch_->slots.size() - 1));
        completeSelection();
    } else if (selection_.kind == Selection::Kind::Batch) {
        selection_ = {};
    }
}

void Navigator::completeSelection() {
    if (const BlockState* block = run_.state().block(selection_.node); block && !selection_.sample)
        selection_.sample = block->allocation.sample;
    if (selection_.slot && selection_.batch != BatchId::None) {
        const bool onShow = batch_ && batch_->record.start.batch == selection_.batch;
        const std::optional<BatchDetail> other = onShow ? std::nullopt : queryBatch(run_, selection_.batch);
        const std::optional<BatchDetail>& holder = onShow ? batch_ : other;
        if (holder && *selection_.slot < holder->slots.size())
            selection_.sample = holder->slots[*selection_.slot].read.sample;
        else
            selection_ = {};
    } else if (const SlotDetail* slot = selection_.sample && batch_ ? batch_->slotOf(*selection_.sample) : nullptr) {
        selection_.batch = slot->read.batch;
        selection_.slot = static_cast<std::uint32_t>(slot - batch_->slots.data());
    }
}

void Navigator::step(StepUnit unit, Direction direction) {
    if (direction == Direction::Forward && tracksHead_ && controlsProgram() && playing()) return setPlaying(false);
    if (direction == Direction::Back && steppedAt_) giveUpMoves();
    if (moves_.size() >= maxWaitingMoves) return;
    if (moves_.empty()) stopMoving();
    moves_.emplace_back([=, this] {
        if (!steppedAt_) tracksHead_ = false;
        if (!hasBatches()) return stepEvent(direction);
        if (unit == StepUnit::Sample) return stepSample(direction);
        return unit == StepUnit::Batch ? stepBatch(direction) : stepEvent(direction);
    });
    advance();
}

bool Navigator::stepBatch(Direction direction) {
    const History& history = run_.history();
    const std::size_t current = position();
    if (direction == Direction::Back) {
        std::size_t earlier = std::max<std::size_t>(current, 1) - 1;
        while (earlier > 0 && !isStepTarget(history.delivery(earlier - 1))) --earlier;
        if (current > 0) moveToDelivery(earlier > 0 ? earlier - 1 : current - 1);
        return true;
    }
    if (live_) live_->allow(current + 1);
    if (const std::optional<std::size_t> next = nextStepTarget(current)) {
        moveToDelivery(*next);
        tracksHead_ = controlsProgram() && program_->isHolding() && !history.delivery(*next).consumed;
        return true;
    }
    if (!moreMayCome()) {
        notice_ = "That was the last batch.";
        return true;
    }
    if (controlsProgram()) tracksHead_ = true;
    letProgramStep();
    // Another rank or loader may be all that stops.
    return steppedAt_ && history.deliveries().size() > *steppedAt_ && run_.newestState().paused;
}

bool Navigator::isStepTarget(const BatchLife& batch) const {
    return batch.rank == (batch_ ? rank_ : batch.rank) &&
           followedLoader_.value_or(batch.loaderNumber) == batch.loaderNumber;
}

std::optional<std::size_t> Navigator::nextStepTarget(std::size_t from) const {
    for (; from < run_.history().deliveries().size(); ++from) {
        if (isStepTarget(run_.history().delivery(from))) return from;
    }
    return std::nullopt;
}

const BatchLife* Navigator::deliveryNumbered(std::uint64_t number) const {
    const History& history = run_.history();
    const BatchLife* first = history.batchNumbered(number);
    if (!first || (first->delivered && isStepTarget(*first))) return first;
    for (auto next = nextStepTarget(0); next; next = nextStepTarget(*next + 1)) {
        if (history.delivery(*next).start.number == number) return &history.delivery(*next);
    }
    return first->delivered && !followedLoader_ ? first : nullptr;
}

bool Navigator::stepSample(Direction direction) {
    const bool forward = direction == Direction::Forward;
    const bool onSlot = batch_ && selection_.slot && selection_.batch == batch_->record.start.batch;
    std::size_t slot = !onSlot ? 0 : forward ? *selection_.slot + 1 : std::size_t{*selection_.slot} - 1;
    if (!batch_ || slot >= batch_->slots.size()) {
        const std::size_t before = position();
        if (!stepBatch(direction)) return false;
        if (!batch_ || batch_->slots.empty()) return true;
        const bool moved = position() != before;
        slot = forward == moved ? 0 : batch_->slots.size() - 1;
    }
    tracksHead_ = false;
    run_.moveTo(batch_->slots[slot].readAt);
    selection_ = Selection::ofSlot(batch_->record.start.batch, static_cast<std::uint32_t>(slot));
    completeSelection();
    return true;
}

bool Navigator::stepEvent(Direction direction) {
    const bool forward = direction == Direction::Forward;
    if (forward && run_.cursor() + 1 >= run_.eventCount()) {
        if (live_) live_->allow(run_.history().deliveries().size() + 1);
        letProgramStep();
        if (moreMayCome()) return false;
        notice_ = "That was the last event.";
    }
    if (selection_.kind != Selection::Kind::Node) selection_ = {};
    moveCursor(forward ? run_.cursor() + 1 : std::max<Sequence>(run_.cursor(), 1) - 1);
    return true;
}

void Navigator::goToBatch(std::uint64_t number) {
    begin([number, this] {
        const History& history = run_.history();
        const auto numberAt = [&](std::size_t position) { return history.delivery(position).start.number; };
        if (const BatchLife* batch = deliveryNumbered(number)) {
            moveCursor(batch->delivered->sequence);
            return true;
        }
        const std::size_t count = history.deliveries().size();
        if (count > 0 && number < numberAt(0)) {
            moveToDelivery(0);
            return true;
        }
        if (controlsProgram()) {
            noteFindingsSoFar();
            program_->runTo(number, followedLoader_);
            return tracksHead_ = true;
        }
        if (!awaitDeliveries(count + 1)) return false;
        if (count == 0 && !run_.catalog().measured(Evidence::Batches) && run_.state().eventCount > 0) {
            run_.moveToTime(0);
            return true;
        }
        if (count == 0)
            moveCursor(verdict_.findings.empty() ? history.head().sequence : verdict_.findings.front().at.sequence);
        else
            moveToDelivery(count - 1);
        notice_ =
            count == 0 ? "The run delivered no batch." : fmt::format("The run ends at batch {}.", numberAt(count - 1));
        return true;
    });
}

void Navigator::goToNewestBatch() {
    if (isGrowing_) return trackHead();
    begin([this] {
        const std::size_t count = run_.history().deliveries().size();
        if (count == 0)
            moveCursor(run_.history().head().sequence);
        else
            moveToDelivery(count - 1);
        return true;
    });
}

void Navigator::seekTime(std::int64_t timeNs) {
    begin([timeNs, this] {
        run_.moveToTime(timeNs);
        followCursor();
        return true;
    });
}

void Navigator::seekEvent(Sequence sequence) {
    begin([sequence, this] {
        moveCursor(sequence);
        return true;
    });
}

void Navigator::select(const Selection& selection) {
    const auto finding = std::ranges::find(verdict_.findings, selection.finding, keyOf);
    const BatchLife* batch = run_.history().batch(selection.batch);
    const bool otherBatch = batch && (!batch_ || batch_->record.start.batch != selection.batch);
    std::optional<Sequence> destination;
    if (finding != verdict_.findings.end())
        destination = finding->at.sequence;
    else if (batch && (otherBatch || selection.kind == Selection::Kind::Batch))
        destination = batch->delivered.value_or(batch->ready.value_or(batch->began)).sequence;
    if (destination) {
        stopMoving();
        giveUpMoves();
        moveCursor(*destination);
    }
    selection_ = selection;
    if (finding != verdict_.findings.end()) {
        selection_.node = finding->node;
        selection_.batch = finding->batch;
        if (!finding->samples.empty()) selection_.sample = finding->samples.front();
    }
    // A finding may be about a batch whose step was over long before the cursor.
    const BatchLife* selected = run_.history().batch(selection_.batch);
    if (selected && !(selected->consumed && selected->consumed->sequence < run_.cursor())) showBatch(selection_.batch);
    if (batch_ && !tracksHead_) rank_ = batch_->record.rank;
    completeSelection();
}

void Navigator::reveal(NodeId node) {
    begin([node, this] {
        const std::optional<NodeRecord> record = run_.node(node);
        if (record && (record->created > run_.cursor() || record->ended.value_or(run_.cursor() + 1) <= run_.cursor())) {
            run_.moveToTime(std::midpoint(record->createdNs, std::min(record->endedNs, run_.history().head().timeNs)));
            moveCursor(
                std::max(record->created, std::min(run_.cursor(), record->ended.value_or(run_.cursor() + 1) - 1)));
        }
        selection_ = Selection::ofNode(node);
        completeSelection();
        return true;
    });
}

}  // namespace loaderscope
