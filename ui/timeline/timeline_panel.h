#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

/// The loss, steps, batches, waits, workers, memory and findings against time. Click or drag to move the cursor, use
/// the wheel to zoom, and drag with the right or middle button, or use Shift and the wheel, to pan.
class TimelinePanel final : public RunView {
public:
    explicit TimelinePanel(Workbench& workbench);

    void present(const ViewStatePointer& viewState) override;
    /// Lower rows, for a small window.
    void setCompact(bool compact);
    int columns() const;

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;

private:
    struct RowHeights {
        double batches;
        double lane;
        double curve;
        double steps;
        double loss;
    };
    RowHeights rowHeights() const;
    double bodyHeight() const;
    void fitHeight();
    double xOf(std::int64_t timeNs) const;
    double fractionAt(double x) const;
    QRectF boxOf(const TimelineMark& mark, const QRectF& row) const;

    void paintAxis(QPainter& painter, const QRectF& row, const RunViewState& run);
    void paintLoss(QPainter& painter, const QRectF& row, const RunViewState& run);
    void paintSteps(QPainter& painter, const QRectF& row, const TimelineView& view);
    void paintBatches(QPainter& painter, const QRectF& row, const TimelineLoop& loop, const RunViewState& run);
    void paintLane(QPainter& painter, const QRectF& row, const TimelineLane& lane, const RunViewState& run);
    void paintCurve(QPainter& painter, const QRectF& row, const MemoryCurve& curve);
    void paintFooter(QPainter& painter, const QRectF& row, const RunViewState& run);

    bool compact_ = false;
    bool isFitted_ = false;
    bool scrubbing_ = false;
    double pannedFromX_ = 0;
};

}  // namespace loaderscope::ui
