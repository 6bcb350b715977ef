#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

/// A card for each finding. It asks for the height of its cards, up to a share of its parent's.
class FindingsPanel final : public RunView {
public:
    explicit FindingsPanel(Workbench& workbench);
    void present(const ViewStatePointer& viewState) override;
    void selectNext();
    void fitHeight();

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;
    void paintHeader(QPainter& painter, const QRectF& area) override;

private:
    bool showsTitleOnly(const Finding& finding) const;

    std::string revealed_;
};

}  // namespace loaderscope::ui
