#include "ui/widgets/row_view.h"

#include "ui/widgets/row_delegates.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QStandardItemModel>
#include <QToolTip>

namespace loaderscope::ui {
namespace {

constexpr int rowNumberRole = Qt::UserRole;
constexpr int sortRole = Qt::UserRole + 1;

QList<QStandardItem*> itemsOf(const RowLook& row, int number, int columns) {
    QList<QStandardItem*> items;
    for (int column = 0; column < columns; ++column) {
        const Cell cell = std::cmp_less(column, row.cells.size()) ? row.cells[column] : Cell{};
        auto* item = items.emplace_back(new QStandardItem(cell.text));
        item->setData(number, rowNumberRole);
        item->setData(cell.number ? QVariant(*cell.number) : QVariant(cell.text.toCaseFolded()), sortRole);
        item->setAccessibleDescription(row.description);
    }
    return items;
}

}  // namespace

void setUpItemView(QAbstractItemView& view, const QString& name, const std::function<void()>& copy) {
    view.setAccessibleName(name);
    view.setProperty("themed", true);
    view.setEditTriggers(QAbstractItemView::NoEditTriggers);
    view.setSelectionBehavior(QAbstractItemView::SelectRows);
    view.setSelectionMode(QAbstractItemView::ExtendedSelection);
    view.setTabKeyNavigation(false);
    view.setContextMenuPolicy(Qt::ActionsContextMenu);
    QObject::connect(view.addAction("Copy the selected rows"), &QAction::triggered, &view, copy);
}

bool claimsCopyKey(QEvent& event) {
    if (event.type() != QEvent::ShortcutOverride || !static_cast<QKeyEvent&>(event).matches(QKeySequence::Copy))
        return false;
    event.accept();
    return true;
}

QString tabSeparated(QStringList cells) {
    for (QString& cell : cells) cell.replace('\t', ' ').replace('\n', ' ').replace('\r', ' ');
    return cells.join('\t') + '\n';
}

RowView::RowView(QWidget* parent, const QString& name, const QStringList& columns)
    : QTreeView(parent), model_(new QStandardItemModel(0, 1, this)) {
    setUpItemView(*this, name, [this] { copy(); });
    model_->setHorizontalHeaderLabels(columns);
    model_->setSortRole(sortRole);
    setModel(model_);
    setRootIsDecorated(false);
    setIndentation(14);
    setVerticalScrollMode(ScrollPerPixel);
    setHeaderHidden(columns.isEmpty());
    const RowLookUp lookUp = [this](const QModelIndex& index) -> const RowLook& { return rowAt(index).look; };
    if (columns.isEmpty()) {
        setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
        setItemDelegate(new ParagraphDelegate(viewport(), lookUp));
        return;
    }
    setItemDelegate(new CellDelegate(this, lookUp));
    header()->setStretchLastSection(false);
    header()->setSortIndicator(-1, Qt::AscendingOrder);
    header()->setSortIndicatorClearable(true);
    setSortingEnabled(true);
    connect(header(), &QHeaderView::sortIndicatorChanged, this, [this](int column) {
        if (column < 0) fillModel();
    });
    const auto noteChoice = [this](const QModelIndex& index) {
        const QString& key = rowAt(index).look.key;
        if (!isFilling_ && !key.isEmpty()) opened_[key] = isExpanded(index);
    };
    connect(this, &QTreeView::expanded, this, noteChoice);
    connect(this, &QTreeView::collapsed, this, noteChoice);
}

void RowView::setColumnTitle(int column, const QString& title) {
    QStandardItem& item = *model_->horizontalHeaderItem(column);
    if (item.text() == title) return;
    item.setText(title);
    fitColumns();
}

const Row& RowView::rowAt(const QModelIndex& index) const {
    return rows_.at(index.data(rowNumberRole).toUInt());
}

std::vector<QModelIndex> RowView::indexes() const {
    std::vector<QModelIndex> all;
    for (QModelIndex index = model_->index(0, 0); index.isValid(); index = indexBelow(index)) all.push_back(index);
    return all;
}

void RowView::setRows(std::vector<Row> rows) {
    if (std::ranges::equal(rows, rows_, {}, &Row::look, &Row::look)) {
        rows_ = std::move(rows);
        return;
    }
    QSet<QString> selected;
    for (const QModelIndex& index : selectionModel()->selectedRows()) selected.insert(rowAt(index).look.key);
    const QString current = currentIndex().isValid() ? rowAt(currentIndex()).look.key : QString();
    const int scrolled = verticalScrollBar()->value();
    selectionModel()->clear();
    model_->setRowCount(0);
    rows_ = std::move(rows);
    fillModel();
    for (const QModelIndex& index : indexes()) {
        const QString& key = rowAt(index).look.key;
        if (key == current) selectionModel()->setCurrentIndex(index, QItemSelectionModel::NoUpdate);
        if (selected.contains(key))
            selectionModel()->select(index, QItemSelectionModel::Select | QItemSelectionModel::Rows);
    }
    verticalScrollBar()->setValue(scrolled);
}

void RowView::fillModel() {
    model_->setRowCount(0);
    const QScopedValueRollback filling(isFilling_, true);
    const bool isTree = std::ranges::any_of(rows_, [](const Row& row) { return row.look.depth > 0; });
    std::vector<QStandardItem*> parents{model_->invisibleRootItem()};
    std::vector<QStandardItem*> open;
    for (int number = 0; const Row& row : rows_) {
        parents.resize(std::min(parents.size(), static_cast<std::size_t>(row.look.depth) + 1));
        const QList<QStandardItem*> items = itemsOf(row.look, number++, model_->columnCount());
        parents.back()->appendRow(items);
        parents.push_back(items.front());
        if (isTree && opened_.value(row.look.key, row.look.isOpen)) open.push_back(items.front());
    }
    setRootIsDecorated(isTree);
    if (isTree) setSortingEnabled(false);
    if (isSortingEnabled()) model_->sort(header()->sortIndicatorSection(), header()->sortIndicatorOrder());
    for (const QStandardItem* item : open) expand(item->index());
    fitColumns();
}

/// Each column is as wide as its contents, and the first has the rest.
void RowView::fitColumns() {
    if (isHeaderHidden()) return;
    // Room is left for the scroll bar, which may come only once the rows are laid out.
    int rest = maximumViewportSize().width() - verticalScrollBar()->sizeHint().width();
    for (int column = 1; column < model_->columnCount(); ++column) {
        const bool hasNumbers = std::ranges::any_of(rows_, [column](const Row& row) {
            return std::cmp_less(column, row.look.cells.size()) && row.look.cells[column].number;
        });
        model_->horizontalHeaderItem(column)->setTextAlignment((hasNumbers ? Qt::AlignRight : Qt::AlignLeft) |
                                                               Qt::AlignVCenter);
        resizeColumnToContents(column);
        if (!isColumnHidden(column)) rest -= columnWidth(column);
    }
    setColumnWidth(0, std::max(rest, 100));
}

void RowView::select(const QString& key) {
    if (currentIndex().isValid() && selectionModel()->isSelected(currentIndex()) &&
        rowAt(currentIndex()).look.key == key)
        return;
    clearSelection();
    const auto row = std::ranges::find(rows_, key, [](const Row& any) { return any.look.key; });
    if (row == rows_.end()) return;
    // It may lie under a closed row, which scrolling to it opens.
    for (const QModelIndex& index :
         model_->match(model_->index(0, 0), rowNumberRole, static_cast<int>(row - rows_.begin()), 1,
                       Qt::MatchExactly | Qt::MatchRecursive)) {
        selectionModel()->setCurrentIndex(index, QItemSelectionModel::Select | QItemSelectionModel::Rows);
        scrollTo(index);
    }
}

const Row* RowView::editorButtonAt(QPoint position) const {
    const QModelIndex index = indexAt(position);
    const bool isOnButton = index.isValid() && ParagraphDelegate::editorButtonIn(visualRect(index)).contains(position);
    return isOnButton && rowAt(index).openEditor ? &rowAt(index) : nullptr;
}

void RowView::activateCurrent() {
    if (!currentIndex().isValid()) return;
    // It is copied, since the rows may be replaced while it runs.
    if (const std::function<void()> activate = rowAt(currentIndex()).activate) activate();
}

void RowView::copy() const {
    QString text;
    for (const QModelIndex& index : indexes()) {
        if (!selectionModel()->isSelected(index)) continue;
        const RowLook& row = rowAt(index).look;
        QStringList cells;
        for (const Cell& cell : row.cells) cells << cell.text;
        text += isHeaderHidden() ? row.description + '\n' : tabSeparated(cells);
    }
    if (!text.isEmpty()) QApplication::clipboard()->setText(text);
}

bool RowView::event(QEvent* event) {
    return claimsCopyKey(*event) || QTreeView::event(event);
}

bool RowView::viewportEvent(QEvent* event) {
    if (event->type() != QEvent::ToolTip) return QTreeView::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const QModelIndex index = indexAt(help->pos());
    const Row* button = editorButtonAt(help->pos());
    const QString tip = button ? button->look.editorTip : index.data(Qt::AccessibleDescriptionRole).toString();
    QToolTip::showText(help->globalPos(), literalToolTip(tip), viewport(), visualRect(index));
    return true;
}

void RowView::resizeEvent(QResizeEvent* event) {
    QTreeView::resizeEvent(event);
    if (event->size().width() == event->oldSize().width()) return;
    scheduleDelayedItemsLayout();
    fitColumns();
}

void RowView::mousePressEvent(QMouseEvent* event) {
    const bool isPlain = event->button() == Qt::LeftButton && event->modifiers() == Qt::NoModifier;
    if (const Row* button = editorButtonAt(event->pos()); button && isPlain) return std::function(button->openEditor)();
    QTreeView::mousePressEvent(event);
    if (!isPlain) return setFocus();
    if (indexAt(event->pos()).isValid()) activateCurrent();
}

void RowView::keyPressEvent(QKeyEvent* event) {
    if (event->matches(QKeySequence::Copy)) return copy();
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) return activateCurrent();
    const QModelIndex before = currentIndex();
    if (event->key() == Qt::Key_Down && before.isValid() && !selectionModel()->hasSelection()) {
        select(rowAt(before).look.key);
        return activateCurrent();
    }
    QTreeView::keyPressEvent(event);
    if (currentIndex() != before && !event->modifiers().testAnyFlags(Qt::ShiftModifier | Qt::ControlModifier))
        activateCurrent();
}

}  // namespace loaderscope::ui
