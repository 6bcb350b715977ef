#pragma once

#include "ui/data/sample_pane.h"

namespace loaderscope::ui {

class ColumnScroll;

/// Any number of equal cells in numbered rows, under a fixed head. The mouse and the arrows choose one, or with Shift a
/// run of them.
class CellGrid : public SamplePane {
public:
    QString status() const final;
    QString valueText() const final;

protected:
    static constexpr double rowHeight = 20;

    struct Layout {
        std::int64_t cells = 0;
        std::int64_t columns = 1;
        double cellWidth = 1;
        double gutterWidth = 0;
    };

    explicit CellGrid(const QString& name);

    virtual Layout layoutFor(double width) const = 0;
    /// `row` spans the body. Its cells from `first` up to `end` start at `layout().gutterWidth`.
    virtual void paintRow(QPainter& painter, const QRectF& row, std::int64_t first, std::int64_t end) = 0;
    virtual void paintHead(QPainter& painter, const QRectF& row, std::int64_t firstColumn, std::int64_t endColumn) = 0;
    virtual QString summary() const = 0;
    virtual QString describeCell(std::int64_t cell) const = 0;
    /// With what goes between it and the cell before, unless it is the `first`.
    virtual QString copyCell(std::int64_t cell, bool first) const = 0;

    /// For new contents, with nothing chosen.
    void startAt(std::int64_t topCell);
    const Layout& layout() const { return layout_; }
    std::optional<std::int64_t> chosenCell() const { return cursor_; }
    /// Of the cell that is `place` from the first one shown in its row.
    QRectF cellIn(const QRectF& row, std::int64_t place) const;

    bool event(QEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    double paintBody(QPainter& painter, const QRectF& area) final;
    QRectF rowAt(std::int64_t row) const;
    std::optional<std::int64_t> cellAt(QPointF position) const;
    void choose(std::int64_t cell, bool extend);

    ColumnScroll* sideways_;
    Layout layout_;
    std::optional<std::int64_t> topCell_;
    std::optional<std::int64_t> cursor_;
    std::int64_t anchor_ = 0;
    std::optional<std::int64_t> pointed_;
};

}  // namespace loaderscope::ui
