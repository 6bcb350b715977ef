#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

class Chip;
class PageChoice;

/// A row for each epoch. Samples run across and the order of delivery down, so an unshuffled epoch is a diagonal. The
/// strip below says which samples came once, again or never.
class LedgerCard final : public RunView {
public:
    LedgerCard(Workbench& workbench, const PageChoice& pages);
    void present(const ViewStatePointer& viewState) override;

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;
    void paintHeader(QPainter& painter, const QRectF& area) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    bool coloursByRank(const LedgerChart& chart) const { return chart.ranks.size() > 1 && !prefersWorkers_; }
    void paintLabel(QPainter& painter, const QRectF& area, const LedgerChart& chart, const LedgerRow& row);
    void paintMarks(QPainter& painter, const QRectF& plot, const RunViewState& run, const EpochDrawing& epoch);
    /// Below `plot`.
    void paintStrip(QPainter& painter, const QRectF& plot, const LedgerChart& chart, const EpochDrawing& epoch);

    Chip* colouring_;
    bool prefersWorkers_ = false;
    /// Marks are too many to each be a hotspot, so only the one nearest to the pointer is.
    std::optional<QPointF> pointer_;
    std::optional<std::uint32_t> revealedEpoch_;
};

}  // namespace loaderscope::ui
