#pragma once

#include "ui/widgets/run_view.h"

class QMenu;

namespace loaderscope::ui {

class Chip;
class PageChoice;

/// The predicted rate against the number of workers, under settings that the user tries out.
class PaceCard final : public RunView {
public:
    PaceCard(Workbench& workbench, const PageChoice& pages);

    void present(const ViewStatePointer& viewState) override;

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;

private:
    /// Asks again, with one thing changed.
    std::function<void()> changing(std::function<void(PaceSettings&)> edit);
    void fillMenu(QMenu& menu);
    void paintBars(QPainter& painter, const QRectF& area);

    Chip* changes_;
    std::shared_ptr<const PaceChart> chart_;
};

}  // namespace loaderscope::ui
