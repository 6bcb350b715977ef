#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

/// Owners, then tensors and views, then buffers, with what holds what. A click selects a node or opens a fold.
class GraphCard final : public RunView {
public:
    explicit GraphCard(Workbench& workbench);

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;
    void paintHeader(QPainter& painter, const QRectF& area) override;

private:
    void paintNode(QPainter& painter, const QRectF& box, const GraphNode& node, bool selected);

    NodeId revealed_{};
    std::uint64_t sizedForRun_ = 0;
    int mostRows_ = 1;  ///< Rows never grow again within a run, so that nodes stay put from step to step.
};

}  // namespace loaderscope::ui
