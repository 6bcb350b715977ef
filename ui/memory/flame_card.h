#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

class PageChoice;
class SpaceChoice;

/// Live memory at the cursor by call stack, with callers above what they call.
class FlameCard final : public RunView {
public:
    FlameCard(Workbench& workbench, const PageChoice& pages);

    void present(const ViewStatePointer& viewState) override;

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;

private:
    void paintBox(QPainter& painter, const QRectF& box, const FlameBox& flame, std::uint64_t totalBytes);

    SpaceChoice* spaces_;
};

}  // namespace loaderscope::ui
