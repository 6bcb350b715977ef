#pragma once

#include "ui/data/cell_grid.h"

namespace loaderscope::ui {

/// A slice of an array as numbers tinted by size, or a sequence as tokens tinted by id.
class NumbersPane final : public CellGrid {
public:
    NumbersPane() : CellGrid("Values of the field") {}

    void present(const ShownField& shown) override;

protected:
    Layout layoutFor(double width) const override;
    void paintRow(QPainter& painter, const QRectF& row, std::int64_t first, std::int64_t end) override;
    void paintHead(QPainter& painter, const QRectF& row, std::int64_t firstColumn, std::int64_t endColumn) override;
    QString summary() const override;
    QString describeCell(std::int64_t cell) const override;
    QString copyCell(std::int64_t cell, bool first) const override;

private:
    bool showsTokens() const { return shown_.view == FieldView::Tokens; }
    std::int64_t offsetOf(std::int64_t cell) const;
    double valueOf(std::int64_t cell) const;
    QString textOf(std::int64_t cell) const;

    ShownField shown_;
    std::int64_t repeatedTail_ = 0;  ///< How many equal tokens the sequence ends with, if several.
};

}  // namespace loaderscope::ui
