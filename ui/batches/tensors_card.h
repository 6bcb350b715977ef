#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

/// The slot whose values are on show: the selected one, else the first.
std::size_t shownSlot(const RunViewState& run);

/// Each tensor of a recorded batch as the loop got it: shape, strides, device, and its place in its storage.
class TensorsCard final : public RunView {
public:
    TensorsCard(Workbench& workbench, std::function<void(const std::string&)> onChosen);

    using RunView::addHeaderWidget;
    void setChosen(const std::string& field);

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;

private:
    std::function<void(const std::string&)> onChosen_;
    std::string chosen_;
};

}  // namespace loaderscope::ui
