#include "ui/widgets/row_delegates.h"

#include "ui/widgets/editor.h"

namespace loaderscope::ui {
namespace {

constexpr int cellPadding = 6;
constexpr int severityWidth = 20;
constexpr int boxPadding = 9;
constexpr int boxGap = 6;

double titleWidthOf(const RowLook& row, double width) {
    const double aside = row.aside.text.isEmpty() ? 0 : std::min(textWidth(row.aside.text, row.aside.face), width / 2);
    return width - aside - (row.severity ? severityWidth : 0) - (row.editorTip.isEmpty() ? 8 : editorGlyphWidth);
}

}  // namespace

void CellDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const {
    const RowLook& row = rowAt_(index);
    if (std::cmp_greater_equal(index.column(), row.cells.size())) return;
    const Cell& cell = row.cells[index.column()];
    if (option.state.testFlag(QStyle::State_Selected) && row.swatch)
        painter->fillRect(option.rect, withAlpha(theme().accent, 0.2));
    painter->setRenderHint(QPainter::Antialiasing);
    QRectF line = option.rect.adjusted(cellPadding, 0, -cellPadding, row.meter ? -9 : 0);
    if (index.column() == 0 && row.severity) {
        drawSeverity(*painter, {line.left() + 6, line.center().y()}, *row.severity);
        line.setLeft(line.left() + severityWidth);
    }
    if (index.column() == 0 && row.meter)
        drawMeter(*painter, {line.left(), line.bottom() - 1, line.width(), 6}, row.meter->fraction, row.meter->colour);
    if (index.column() == 0 && row.swatch) {
        fillRounded(*painter, {line.left(), line.center().y() - 5, 10, 10}, *row.swatch, 2);
        line.setLeft(line.left() + 16);
    }
    const double used =
        drawText(*painter, line, cell.text, cell.face, theme().*cell.ink, cell.number ? Qt::AlignRight : Qt::AlignLeft);
    if (index.column() == 0 && line.width() - used > 60)
        drawText(*painter, line.adjusted(used + 10, 0, 0, 0), row.aside.text, row.aside.face, theme().*row.aside.ink);
}

QSize CellDelegate::sizeHint(const QStyleOptionViewItem&, const QModelIndex& index) const {
    const RowLook& row = rowAt_(index);
    const Cell cell = std::cmp_less(index.column(), row.cells.size()) ? row.cells[index.column()] : Cell{};
    return {qCeil(textWidth(cell.text, cell.face)) + 2 * cellPadding + 1, row.meter ? 32 : 25};
}

int ParagraphDelegate::heightOf(const RowLook& row, int width) {
    double height = 2 * boxPadding + boxGap;
    const double room = width - 2 * boxPadding;
    for (const Cell& cell : row.cells) {
        if (cell.text.isEmpty()) continue;
        const bool isTitle = &cell == &row.cells.front();
        height += paragraphHeight(isTitle ? titleWidthOf(row, room) : room, cell.text, cell.face, cell.mostLines);
    }
    return qCeil(height);
}

QRect ParagraphDelegate::editorButtonIn(const QRect& row) {
    constexpr int side = editorGlyphWidth;
    return {row.right() - boxPadding - side, row.top() + boxPadding - 2, side, side + 2};
}

void ParagraphDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const {
    const RowLook& row = rowAt_(index);
    const QRectF box = option.rect.adjusted(0, 0, 0, -boxGap);
    painter->fillRect(option.rect, theme().panel);
    painter->setRenderHint(QPainter::Antialiasing);
    fillRounded(*painter, box, theme().dark ? theme().raised : theme().background, cardRadius);
    if (option.state.testFlag(QStyle::State_Selected))
        strokeRounded(*painter, box, row.severity ? colourOf(*row.severity) : theme().accent, cardRadius, 1.5);

    QRectF rest = box.adjusted(boxPadding, boxPadding, -boxPadding, 0);
    const double titleWidth = titleWidthOf(row, rest.width());
    const QPointF title = rest.topLeft() + QPointF(row.severity ? severityWidth : 0, 0);
    if (row.severity) drawSeverity(*painter, rest.topLeft() + QPointF(6, 9), *row.severity);
    if (!row.editorTip.isEmpty()) drawEditorGlyph(*painter, editorButtonIn(option.rect));
    drawText(*painter, {title + QPointF(titleWidth + 6, 0), QPointF(rest.right(), rest.top() + 18)}, row.aside.text,
             row.aside.face, theme().*row.aside.ink, Qt::AlignRight, Qt::ElideLeft);
    for (const Cell& cell : row.cells) {
        if (cell.text.isEmpty()) continue;
        const bool isTitle = &cell == &row.cells.front();
        rest.translate(0, drawParagraph(*painter, isTitle ? title : rest.topLeft(), isTitle ? titleWidth : rest.width(),
                                        cell.text, cell.face, theme().*cell.ink, cell.mostLines));
    }
}

QSize ParagraphDelegate::sizeHint(const QStyleOptionViewItem&, const QModelIndex& index) const {
    return {viewport_.width(), heightOf(rowAt_(index), viewport_.width())};
}

}  // namespace loaderscope::ui
