#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

class PageChoice;
class SpaceChoice;

/// Each block as a box: its life across, over the timeline's range, and its addresses upwards. The wheel zooms.
class LifetimesCard final : public RunView {
public:
    /// With `pages`, it is the one that fills the workspace.
    explicit LifetimesCard(Workbench& workbench, const PageChoice* pages = nullptr);
    void present(const ViewStatePointer& viewState) override;

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;
    void paintHeader(QPainter& painter, const QRectF& area) override;
    void wheelEvent(QWheelEvent* event) override;

private:
    void paintChart(QPainter& painter, const QRectF& area, const LifetimeChart& chart);

    SpaceChoice* spaces_ = nullptr;
    double stretch_ = 1;  ///< Upwards.
};

}  // namespace loaderscope::ui
