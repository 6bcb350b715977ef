#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

/// Each block as a box: its life across, over the timeline's range, and its addresses upwards.
class LifetimesCard final : public RunView {
public:
    explicit LifetimesCard(Workbench& workbench);

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;
    void paintHeader(QPainter& painter, const QRectF& area) override;

private:
    void paintChart(QPainter& painter, const QRectF& area, const LifetimeChart& chart);
};

}  // namespace loaderscope::ui
