#pragma once

#include "core/views/batches/batch_detail.h"
#include "core/views/index/run_index.h"
#include "core/views/selection.h"

namespace loaderscope::inline workbench {

/// A place in a run: the event, the batch on show and the selection, which move together.
class Cursor {
public:
    /// `verdict` is kept up to date by the caller.
    Cursor(RunIndex& run, const Verdict& verdict) : run_(run), verdict_(verdict) {}

    const RunIndex& run() const { return run_; }
    const Verdict& verdict() const { return verdict_; }
    const Selection& selection() const { return selection_; }
    /// The last one delivered, or that of a sample stepped to. Null before the first batch.
    const BatchDetail* batch() const { return batch_ ? &*batch_ : nullptr; }
    /// How many deliveries lead up to the batch on show, its own included.
    std::size_t position() const;

    void moveTo(Sequence sequence);
    void moveToTime(std::int64_t timeNs);
    void moveToDelivery(std::size_t position);
    /// Of the batch on show.
    void moveToSlot(std::size_t slot);
    /// To the newest event, with that batch on show unless it is None.
    void moveToHead(BatchId batch);
    /// Selects a node, and moves into its life.
    void reveal(NodeId node);
    /// Where selecting that would move the cursor, if anywhere.
    std::optional<Sequence> destinationOf(const Selection& selection) const;
    void select(const Selection& selection);
    /// Takes in the events that the batch on show has gained.
    void refresh();

    /// Whether a step may end on the batch, which must be of the followed rank and loader.
    bool isStepTarget(const BatchLife& batch) const;
    std::optional<std::size_t> nextStepTarget(std::size_t from) const;
    const BatchLife* deliveryNumbered(std::uint64_t number) const;

    std::uint32_t rank =
        0;  ///< Steps stay with it. It is that of the batch on show, unless the cursor tracks the head.
    std::optional<std::uint32_t> followedLoader;
    bool tracksHead = false;

private:
    void showBatch(BatchId id);
    void showLastDelivery();
    void carrySelection();
    void completeSelection();

    RunIndex& run_;
    const Verdict& verdict_;
    Selection selection_;
    std::optional<BatchDetail> batch_;
};

}  // namespace loaderscope::inline workbench
