#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

class PageChoice;

/// One sample of a recorded program after each of its transforms.
class StagesCard final : public RunView {
public:
    StagesCard(Workbench& workbench, const PageChoice& pages);
    void present(const ViewStatePointer& viewState) override;

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;
    void paintHeader(QPainter& painter, const QRectF& area) override;

private:
    void paintStage(QPainter& painter, const QRectF& cell, const StagePictures::Stage& stage, bool isFirst);
};

}  // namespace loaderscope::ui
