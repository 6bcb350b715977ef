#pragma once

#include "ui/widgets/row.h"

#include <QStyledItemDelegate>

namespace loaderscope::ui {

using RowLookUp = std::function<const RowLook&(const QModelIndex&)>;

/// Paints one cell of a table or a tree.
class CellDelegate final : public QStyledItemDelegate {
public:
    CellDelegate(QObject* view, RowLookUp rowAt) : QStyledItemDelegate(view), rowAt_(std::move(rowAt)) {}

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;
    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override;

private:
    RowLookUp rowAt_;
};

/// Paints a list's row as a title above paragraphs that wrap to the view's width.
class ParagraphDelegate final : public QStyledItemDelegate {
public:
    ParagraphDelegate(QWidget* viewport, RowLookUp rowAt)
        : QStyledItemDelegate(viewport), viewport_(*viewport), rowAt_(std::move(rowAt)) {}

    static int heightOf(const RowLook& row, int width);
    static QRect editorButtonIn(const QRect& row);

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override;
    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override;

private:
    const QWidget& viewport_;
    RowLookUp rowAt_;
};

}  // namespace loaderscope::ui
