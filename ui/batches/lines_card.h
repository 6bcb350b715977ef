#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

class Chip;
class PageChoice;

/// A flame graph of where loading spends its time. The source above it shows each line's share.
class LinesCard final : public RunView {
public:
    LinesCard(Workbench& workbench, const PageChoice& pages);

    void present(const ViewStatePointer& viewState) override;

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;

private:
    void paintBox(QPainter& painter, const QRectF& area, const TimeBox& box, bool isChosen);

    Chip* stage_;
    Chip* scope_;
    LinesQuestion question_;
};

}  // namespace loaderscope::ui
