#include "core/workbench/navigation/cursor.h"

#include "core/views/naming.h"

#include <algorithm>
#include <numeric>

namespace loaderscope::inline workbench {

std::size_t Cursor::position() const {
    const std::optional<Moment> delivered = batch_ ? batch_->record.delivered : std::nullopt;
    const bool isOnBatch = delivered && (selection_.slot || delivered->sequence <= run_.cursor());
    return run_.history().deliveriesUpTo(isOnBatch ? delivered->sequence : run_.cursor());
}

void Cursor::showBatch(BatchId id) {
    const BatchLife* record = run_.history().batch(id);
    const auto progressOf = [](const BatchLife& batch) {
        return std::tuple(batch.start.batch, batch.ready.has_value(), batch.delivered.has_value(),
                          batch.consumed.has_value());
    };
    if (!batch_ || !record || progressOf(batch_->record) != progressOf(*record)) batch_ = queryBatch(run_, id);
}

void Cursor::moveTo(Sequence sequence) {
    run_.moveTo(sequence);
    showLastDelivery();
}

void Cursor::moveToDelivery(std::size_t position) {
    moveTo(run_.history().delivery(position).delivered->sequence);
}

void Cursor::showLastDelivery() {
    const History& history = run_.history();
    if (!history.deliveries().empty())
        showBatch(history.deliveries()[std::max<std::size_t>(history.deliveriesUpTo(run_.cursor()), 1) - 1]);
    if (batch_ && !tracksHead) rank = batch_->record.rank;
    carrySelection();
}

void Cursor::carrySelection() {
    // A selected slot stays selected from batch to batch, so that stepping compares like with like.
    if (selection_.kind == Selection::Kind::Sample && selection_.slot && batch_ && !batch_->slots.empty()) {
        selection_ = Selection::ofSlot(batch_->record.start.batch,
                                       std::min<std::uint32_t>(*selection_.slot, batch_->slots.size() - 1));
        completeSelection();
    } else if (selection_.kind == Selection::Kind::Batch) {
        selection_ = {};
    }
}

void Cursor::completeSelection() {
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

bool Cursor::isStepTarget(const BatchLife& batch) const {
    return batch.rank == (batch_ ? rank : batch.rank) &&
           followedLoader.value_or(batch.loaderNumber) == batch.loaderNumber;
}

std::optional<std::size_t> Cursor::nextStepTarget(std::size_t from) const {
    for (; from < run_.history().deliveries().size(); ++from) {
        if (isStepTarget(run_.history().delivery(from))) return from;
    }
    return std::nullopt;
}

const BatchLife* Cursor::deliveryNumbered(std::uint64_t number) const {
    const History& history = run_.history();
    const BatchLife* first = history.batchNumbered(number);
    if (!first || (first->delivered && isStepTarget(*first))) return first;
    for (auto next = nextStepTarget(0); next; next = nextStepTarget(*next + 1)) {
        if (history.delivery(*next).start.number == number) return &history.delivery(*next);
    }
    return first->delivered && !followedLoader ? first : nullptr;
}

void Cursor::refresh() {
    if (batch_ && !batch_->record.consumed) showBatch(batch_->record.start.batch);
}

void Cursor::moveToTime(std::int64_t timeNs) {
    run_.moveToTime(timeNs);
    showLastDelivery();
}

void Cursor::moveToSlot(std::size_t slot) {
    run_.moveTo(batch_->slots[slot].readAt);
    selection_ = Selection::ofSlot(batch_->record.start.batch, static_cast<std::uint32_t>(slot));
    completeSelection();
}

void Cursor::moveToHead(BatchId batch) {
    run_.moveTo(run_.history().head().sequence);
    if (batch != BatchId::None) showBatch(batch);
    carrySelection();
}

void Cursor::reveal(NodeId node) {
    const std::optional<NodeRecord> record = run_.node(node);
    if (record && (record->created > run_.cursor() || record->ended.value_or(run_.cursor() + 1) <= run_.cursor())) {
        run_.moveToTime(std::midpoint(record->createdNs, std::min(record->endedNs, run_.history().head().timeNs)));
        moveTo(std::max(record->created, std::min(run_.cursor(), record->ended.value_or(run_.cursor() + 1) - 1)));
    }
    selection_ = Selection::ofNode(node);
    completeSelection();
}

std::optional<Sequence> Cursor::destinationOf(const Selection& selection) const {
    const auto finding = std::ranges::find(verdict_.findings, selection.finding, keyOf);
    if (finding != verdict_.findings.end()) return finding->at.sequence;
    const BatchLife* batch = run_.history().batch(selection.batch);
    const bool isOnShow = batch_ && batch_->record.start.batch == selection.batch;
    if (!batch || (isOnShow && selection.kind != Selection::Kind::Batch)) return std::nullopt;
    return batch->delivered.value_or(batch->ready.value_or(batch->began)).sequence;
}

void Cursor::select(const Selection& selection) {
    if (const std::optional<Sequence> destination = destinationOf(selection)) moveTo(*destination);
    const auto finding = std::ranges::find(verdict_.findings, selection.finding, keyOf);
    selection_ = selection;
    if (finding != verdict_.findings.end()) {
        selection_.node = finding->node;
        selection_.batch = finding->batch;
        selection_.owner = finding->owner;
        if (!finding->samples.empty()) selection_.sample = finding->samples.front();
    }
    // A finding may be about a batch whose step was over long before the cursor.
    const BatchLife* selected = run_.history().batch(selection_.batch);
    if (selected && !(selected->consumed && selected->consumed->sequence < run_.cursor())) showBatch(selection_.batch);
    if (batch_ && !tracksHead) rank = batch_->record.rank;
    completeSelection();
}

}  // namespace loaderscope::inline workbench
