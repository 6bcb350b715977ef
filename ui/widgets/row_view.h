#pragma once

#include "ui/widgets/row.h"

#include <QTreeView>

class QStandardItemModel;

namespace loaderscope::ui {

/// Gives an item view the window's look, and a Copy command on its menu and on the usual keys.
void setUpItemView(QAbstractItemView& view, const QString& name, const std::function<void()>& copy);
/// For QWidget::event(): keeps the window's own Copy from taking the keys.
bool claimsCopyKey(QEvent& event);
/// A line for the clipboard, which a spreadsheet splits into the same cells.
QString tabSeparated(QStringList cells);

/// A table, tree or list of a few thousand rows at most. A click, Enter or an arrow key activates a row.
class RowView final : public QTreeView {
public:
    /// With no columns it is a list. A table sorts by a click on a column's title; a tree keeps its order.
    RowView(QWidget* parent, const QString& name, const QStringList& columns = {});

    /// The selection, the scroll position and what the user has opened stay.
    void setRows(std::vector<Row> rows);
    void setColumnTitle(int column, const QString& title);
    const std::vector<Row>& rows() const { return rows_; }
    const Row& rowAt(const QModelIndex& index) const;
    /// For rows that choose what the sample viewer shows: after a plain click, Copy still copies the viewer's value.
    void leaveFocusOnClick() { setFocusPolicy(Qt::TabFocus); }
    /// Selects and reveals it, without activating it. Any other key selects nothing.
    void select(const QString& key);

protected:
    bool event(QEvent* event) override;
    bool viewportEvent(QEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    void fillModel();
    void fitColumns();
    /// In the order on screen.
    std::vector<QModelIndex> indexes() const;
    const Row* editorButtonAt(QPoint position) const;
    void activateCurrent();
    void copy() const;

    QStandardItemModel* model_;
    std::vector<Row> rows_;
    QHash<QString, bool> opened_;  ///< The rows of a tree that the user has opened or closed, by their keys.
    bool isFilling_ = false;
};

}  // namespace loaderscope::ui
