#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

/// When the selected node and its neighbours began and ended, in order of events.
class LivesCard final : public RunView {
public:
    explicit LivesCard(Workbench& workbench);

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;
    void paintHeader(QPainter& painter, const QRectF& area) override;

private:
    void paintLife(QPainter& painter, const QRectF& track, const LifeBar& life);
};

}  // namespace loaderscope::ui
