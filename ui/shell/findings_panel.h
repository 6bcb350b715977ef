#pragma once

#include "ui/widgets/row_card.h"

namespace loaderscope::ui {

/// A card for each finding. It asks for the height of its cards, up to a share of its parent's.
class FindingsPanel final : public RowCard {
public:
    explicit FindingsPanel(Workbench& workbench);
    void present(const ViewStatePointer& viewState) override;
    void selectNext();
    void fitHeight();

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;
    void paintHeader(QPainter& painter, const QRectF& area) override;
    QRect rowsRect() const override;
    void resizeEvent(QResizeEvent* event) override;

private:
    std::vector<Row> rowsOf(const RunViewState& run) const;
    bool showsTitleOnly(const Finding& finding) const;

    std::string revealed_;
};

}  // namespace loaderscope::ui
