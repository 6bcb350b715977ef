#include "ui/data/cell_grid.h"

#include "ui/data/column_scroll.h"
#include "ui/data/grid_keys.h"

#include <cmath>

namespace loaderscope::ui {

CellGrid::CellGrid(const QString& name) : SamplePane(name), sideways_(new ColumnScroll(*this)) {
    setFocusPolicy(Qt::StrongFocus);
}

void CellGrid::startAt(std::int64_t topCell) {
    layout_ = layoutFor(bodyRect().width());
    topCell_ = topCell;
    cursor_.reset();
    pointed_.reset();
    update();
}

QString CellGrid::status() const {
    const std::optional<std::int64_t> cell = pointed_ ? pointed_ : cursor_;
    return cell ? describeCell(*cell) : summary();
}

QString CellGrid::valueText() const {
    constexpr std::int64_t mostCopied = 1'000'000;
    const std::int64_t first = cursor_ ? std::min(*cursor_, anchor_) : 0;
    const std::int64_t end = cursor_ ? std::max(*cursor_, anchor_) + 1 : layout_.cells;
    QString text;
    for (std::int64_t cell = first; cell < std::min(end, first + mostCopied); ++cell)
        text += copyCell(cell, cell == first);
    return end - first > mostCopied ? text + qs(" … " + formatCount(end - first - mostCopied) + " more") : text;
}

QRectF CellGrid::rowAt(std::int64_t row) const {
    const QRectF body = bodyRect();
    return {body.left(), body.top() - scrollOffset() + static_cast<double>(row + 1) * rowHeight, body.width(),
            rowHeight};
}

QRectF CellGrid::cellIn(const QRectF& row, std::int64_t place) const {
    return {row.left() + layout_.gutterWidth + static_cast<double>(place) * layout_.cellWidth, row.top(),
            layout_.cellWidth - 1, rowHeight - 1};
}

double CellGrid::paintBody(QPainter& painter, const QRectF&) {
    const QRectF body = bodyRect();
    const Layout before = std::exchange(layout_, layoutFor(body.width()));
    if (layout_.cells == 0) {
        sideways_->fit(body, 0, 1);
        drawHint(painter, body, summary());
        return 0;
    }
    if (!topCell_ && before.columns != layout_.columns)
        topCell_ = static_cast<std::int64_t>(scrollOffset() / rowHeight) * before.columns;
    if (topCell_)
        scrollIntoView({rowAt(*std::exchange(topCell_, std::nullopt) / layout_.columns - 1).topLeft(), body.size()});
    const auto fitting =
        std::max<std::int64_t>(1, static_cast<std::int64_t>((body.width() - layout_.gutterWidth) / layout_.cellWidth));
    sideways_->fit(body, layout_.columns - fitting, fitting);
    const std::int64_t firstColumn = sideways_->value();
    const std::int64_t endColumn = std::min(layout_.columns, firstColumn + fitting);
    const std::int64_t rows = (layout_.cells + layout_.columns - 1) / layout_.columns;

    for (auto row = static_cast<std::int64_t>(scrollOffset() / rowHeight); row < rows && isShown(rowAt(row)); ++row) {
        const std::int64_t first = row * layout_.columns + firstColumn;
        const std::int64_t end = std::min(layout_.cells, row * layout_.columns + endColumn);
        paintRow(painter, rowAt(row), first, end);
        if (!cursor_) continue;
        for (std::int64_t cell = std::max(first, std::min(*cursor_, anchor_));
             cell < std::min(end, std::max(*cursor_, anchor_) + 1); ++cell) {
            strokeRounded(painter, cellIn(rowAt(row), cell - first), theme().text, 2, cell == cursor_ ? 2 : 1);
        }
    }
    const QRectF head(body.topLeft(), QSizeF(body.width(), rowHeight));
    painter.fillRect(head, theme().panel);
    paintHead(painter, head, firstColumn, endColumn);
    if (hasFocus() && !cursor_) strokeRounded(painter, body, withAlpha(theme().accent, 0.7), 4);
    if (sideways_->maximum() == 0) return static_cast<double>(rows + 1) * rowHeight;
    painter.fillRect(body.adjusted(0, body.height() - ColumnScroll::thickness, 0, 0), theme().panel);
    return static_cast<double>(rows + 1) * rowHeight + ColumnScroll::thickness;
}

std::optional<std::int64_t> CellGrid::cellAt(QPointF position) const {
    const QPointF inside = position - cellIn(rowAt(0), 0).topLeft();
    if (position.y() < bodyRect().top() + rowHeight || inside.x() < 0) return std::nullopt;
    const std::int64_t column = sideways_->value() + static_cast<std::int64_t>(inside.x() / layout_.cellWidth);
    const std::int64_t cell = static_cast<std::int64_t>(inside.y() / rowHeight) * layout_.columns + column;
    return column < layout_.columns && cell < layout_.cells ? std::optional(cell) : std::nullopt;
}

void CellGrid::choose(std::int64_t cell, bool extend) {
    cell = std::clamp<std::int64_t>(cell, 0, layout_.cells - 1);
    if (!extend || !cursor_) anchor_ = cell;
    cursor_ = cell;
    pointed_.reset();
    scrollIntoView(rowAt(cell / layout_.columns)
                       .adjusted(0, -rowHeight, 0, sideways_->maximum() > 0 ? ColumnScroll::thickness : 0));
    sideways_->reveal(cell % layout_.columns);
    update();
    onStatusChanged();
}

bool CellGrid::event(QEvent* event) {
    return claimsNavigationKey(*event) || SamplePane::event(event);
}

void CellGrid::wheelEvent(QWheelEvent* event) {
    if (!sideways_->takeWheel(*event)) SamplePane::wheelEvent(event);
}

void CellGrid::mousePressEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton) return;
    if (const std::optional<std::int64_t> cell = cellAt(event->position()))
        return choose(*cell, event->modifiers().testFlag(Qt::ShiftModifier));
    cursor_.reset();
    update();
    onStatusChanged();
}

void CellGrid::mouseMoveEvent(QMouseEvent* event) {
    const std::optional<std::int64_t> cell = cellAt(event->position());
    if (cell && event->buttons().testFlag(Qt::LeftButton)) return choose(*cell, true);
    if (std::exchange(pointed_, cell) != cell) onStatusChanged();
}

void CellGrid::leaveEvent(QEvent*) {
    if (std::exchange(pointed_, std::nullopt)) onStatusChanged();
}

void CellGrid::keyPressEvent(QKeyEvent* event) {
    const std::int64_t page = layout_.columns * std::max(1, static_cast<int>(bodyRect().height() / rowHeight) - 2);
    const std::optional<std::int64_t> step = stepForKey(event->key(), layout_.columns, page, layout_.cells);
    if (!step || layout_.cells == 0) return event->ignore();
    const std::int64_t top =
        static_cast<std::int64_t>(std::ceil(scrollOffset() / rowHeight)) * layout_.columns + sideways_->value();
    const bool toEdge = event->key() == Qt::Key_Home || event->key() == Qt::Key_End;
    choose(cursor_ || toEdge ? cursor_.value_or(0) + *step : top, event->modifiers().testFlag(Qt::ShiftModifier));
}

}  // namespace loaderscope::ui
