#pragma once

#include "ui/widgets/row_view.h"
#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

/// A card or panel whose body is a RowView, or a hint while there are no rows.
class RowCard : public RunView {
protected:
    RowCard(Workbench& workbench, const QString& name, Backdrop backdrop, const QStringList& columns = {})
        : RunView(workbench, name, backdrop), rows_(new RowView(this, name, columns)) {
        setFocusPolicy(Qt::NoFocus);
        rows_->hide();
    }

    RowView& rowView() const { return *rows_; }
    void showRows(std::vector<Row> rows, const QString& hint = {}) {
        hint_ = rows.empty() ? hint : QString();
        rows_->setVisible(!rows.empty());
        rows_->setRows(std::move(rows));
    }
    /// The rows' own padding lines their text up with the heading.
    virtual QRect rowsRect() const { return bodyRect().toRect().adjusted(-6, 0, 6, 0); }

    double paintRun(QPainter& painter, const QRectF& area, const RunViewState&) override {
        if (!hint_.isEmpty()) drawHint(painter, area, hint_);
        return 0;
    }
    void resizeEvent(QResizeEvent* event) override {
        RunView::resizeEvent(event);
        rows_->setGeometry(rowsRect());
    }

private:
    RowView* rows_;
    QString hint_;
};

}  // namespace loaderscope::ui
