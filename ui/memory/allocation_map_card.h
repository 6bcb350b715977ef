#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

class PageChoice;
class SpaceChoice;

/// The blocks at the cursor: a bar for each segment, at true offsets, with free space grey.
class AllocationMapCard final : public RunView {
public:
    /// `onScaleChanged` is called when scale() has a new answer.
    AllocationMapCard(Workbench& workbench, const PageChoice& pages, std::function<void()> onScaleChanged);
    void present(const ViewStatePointer& viewState) override;
    MapScale scale() const;

    QAction& fitRowsAction() const { return *fitRows_; }
    void showNextSpace();

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void paintRow(QPainter& painter, const QRectF& bar, const MapRow& row, const RunViewState& run);
    void paintMark(QPainter& painter, const QRectF& box, const MapMark& mark, const RunViewState& run);

    std::function<void()> onScaleChanged_;
    QAction* fitRows_;
    SpaceChoice* spaces_;
    Selection revealed_;
    std::pair<std::uint64_t, SpaceId> sizedFor_;
    double mostRows_ = 1;  ///< Rows never grow again within a run, so that they stay put from step to step.
};

}  // namespace loaderscope::ui
