#include "ui/data/sample_table.h"

#include "core/views/naming.h"
#include "ui/data/grid_keys.h"
#include "ui/data/sample_table_model.h"
#include "ui/widgets/row_view.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QStyledItemDelegate>

namespace loaderscope::ui {
namespace {

constexpr int sampleRowHeight = 26;
constexpr int columnPadding = 10;
constexpr int thumbnailSide = 40;

int widthOfCharacters(std::size_t count) {
    return qCeil(textWidth("0", Face::MonoSmall) * static_cast<double>(count)) + 2 * columnPadding;
}

/// A sample's index at the side; a field's name, and its type where that fits, at the top.
class SampleHeader final : public QHeaderView {
public:
    explicit SampleHeader(Qt::Orientation orientation) : QHeaderView(orientation) { setSectionsClickable(true); }

protected:
    void paintSection(QPainter* painter, const QRect& area, int section) const override {
        const auto textOf = [&](int role) { return model()->headerData(section, orientation(), role).toString(); };
        const QRectF line = area.adjusted(columnPadding, 0, -2, 0);
        painter->fillRect(area, theme().panel);
        if (orientation() == Qt::Vertical) {
            drawText(*painter, line, textOf(Qt::DisplayRole), Face::MonoSmall, theme().muted);
            return;
        }
        painter->fillRect(area.adjusted(0, area.height() - 1, 0, 0), theme().border);
        painter->fillRect(area.adjusted(area.width() - 1, 7, 0, -7), theme().border);
        const QString type = textOf(Qt::AccessibleDescriptionRole);
        const double taken = drawText(*painter, line, textOf(Qt::DisplayRole), Face::Strong,
                                      type.isEmpty() ? theme().muted : theme().text);
        drawTextIfItFits(*painter, line.adjusted(taken + 6, 0, 0, 0), type, Face::Small, theme().muted);
    }
};

class SampleDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        using Kind = SampleColumn::Kind;
        const auto& model = static_cast<const SampleTableModel&>(*index.model());
        painter->fillRect(option.rect.adjusted(0, option.rect.height() - 1, 0, 0), theme().background);
        const SampleSummary* summary = model.summaryAt(index.row());
        if (!summary || summary->error) return;
        const SampleColumn& column = model.columns()[index.column()];
        if (const Picture& picture = summary->picture; column.kind == Kind::Thumbnail && !picture.empty())
            drawPicture(*painter, fitted(QSizeF(picture.width, picture.height), option.rect.adjusted(2, 2, -2, -3)),
                        picture);
        const bool isField = column.kind == Kind::Field;
        drawText(*painter, option.rect.adjusted(columnPadding, 0, 1 - columnPadding, 0), column.textOf(*summary),
                 Face::MonoSmall, isField ? theme().text : theme().muted, Qt::AlignLeft,
                 isField ? Qt::ElideRight : Qt::ElideLeft);
    }
};

}  // namespace

SampleTable::SampleTable(JobPool& pool, QScrollBar& wholeList, SampleHandlers handlers)
    : model_(new SampleTableModel(this)), wholeList_(wholeList), handlers_(std::move(handlers)),
      summaries_(*viewport(), *this, pool, 400), copying_(*this, pool) {
    setUpItemView(*this, "Samples", [this] { copy(); });
    setHorizontalHeader(new SampleHeader(Qt::Horizontal));
    setVerticalHeader(new SampleHeader(Qt::Vertical));
    setModel(model_);
    setItemDelegate(new SampleDelegate(this));
    setShowGrid(false);
    setCornerButtonEnabled(false);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setVerticalScrollMode(ScrollPerItem);
    setHorizontalScrollMode(ScrollPerItem);
    horizontalHeader()->setFixedHeight(28);
    verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    verticalHeader()->setDefaultSectionSize(sampleRowHeight);
    connect(horizontalHeader(), &QHeaderView::sectionResized, this,
            [this] { hasUsersWidths_ = hasUsersWidths_ || !isArranging_; });
    connect(verticalScrollBar(), &QScrollBar::valueChanged, this, [this] { scrollToPosition(topPosition()); });
    connect(&wholeList_, &QScrollBar::valueChanged, this, [this](int value) {
        scrollToPosition(value == wholeList_.maximum() ? model_->list().count() : value * positionsPerStep());
    });
}

void SampleTable::present(const DatasetView& dataset) {
    const std::uint64_t top = topPosition();
    const int rowsBefore = model_->rowCount();
    if (std::exchange(contents_, dataset.contents) != dataset.contents) model_->summaries.clear();
    bool hasNewColumns = false;
    {
        const QScopedValueRollback arranging(isArranging_, true);
        hasNewColumns = model_->setDataset(dataset);
        verticalHeader()->setFixedWidth(
            widthOfCharacters(std::max<std::size_t>(6, std::to_string(dataset.index.samples).size() + 1)));
        if (hasNewColumns || rowsBefore != model_->rowCount()) updateGeometries();
    }
    if (hasNewColumns) {
        hasUsersWidths_ = false;
        fitColumns();
    }
    scrollToPosition(top);
    if (!selectionModel()->hasSelection()) select(selected_);
    viewport()->update();
}

void SampleTable::startOver() {
    clearSelection();
    scrollToPosition(0);
    verticalHeader()->viewport()->update();
}

void SampleTable::select(std::optional<std::uint64_t> sample) {
    selected_ = sample;
    const QModelIndex index = sample ? model_->indexOf(*sample) : QModelIndex();
    // The user's own run of rows ends at the selected sample, and stays.
    if (index.row() == currentIndex().row() && selectionModel()->isSelected(currentIndex())) return;
    setAutoScroll(false);
    selectionModel()->setCurrentIndex(index, QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
    if (!index.isValid()) clearSelection();
    setAutoScroll(true);
}

void SampleTable::reveal(std::uint64_t sample) {
    toReveal_ = isVisible() ? std::nullopt : std::optional(sample);
    if (!model_->list().contains(sample)) return;
    const std::uint64_t position = model_->list().positionOf(sample);
    scrollToPosition(std::clamp(topPosition(), position - std::min(position, rowsOnScreen() - 1), position));
}

std::uint64_t SampleTable::topPosition() const {
    return model_->firstPosition() + verticalScrollBar()->value();
}

std::uint64_t SampleTable::rowsOnScreen() const {
    return std::max(1, viewport()->height() / sampleRowHeight);
}

/// A scroll bar counts in ints.
std::uint64_t SampleTable::positionsPerStep() const {
    return model_->list().count() / 1'000'000'000 + 1;
}

void SampleTable::scrollToPosition(std::uint64_t top) {
    if (isArranging_) return;
    const QScopedValueRollback arranging(isArranging_, true);
    constexpr std::uint64_t rows = SampleTableModel::mostRows;
    const std::uint64_t count = model_->list().count();
    const std::uint64_t lastTop = count - std::min(count, rowsOnScreen());
    top = std::min(top, lastTop);
    const std::uint64_t first = model_->firstPosition();
    if ((first > 0 && top < first + rows / 4) || (first + rows < count && top > first + rows * 3 / 4)) {
        clearSelection();
        model_->setFirstPosition(top - std::min(top, rows / 2));
        verticalHeader()->viewport()->update();
        select(selected_);
    }
    verticalScrollBar()->setValue(static_cast<int>(top - model_->firstPosition()));
    wholeList_.setRange(0, static_cast<int>(lastTop / positionsPerStep()));
    wholeList_.setPageStep(static_cast<int>(rowsOnScreen()));
    wholeList_.setValue(static_cast<int>(top / positionsPerStep()));
    wholeList_.setVisible(lastTop > 0);
}

void SampleTable::fitColumns() {
    if (hasUsersWidths_) return;
    const QScopedValueRollback arranging(isArranging_, true);
    const std::vector<SampleColumn>& columns = model_->columns();
    int spare = viewport()->width();
    for (const SampleColumn& column : columns) spare -= widthOfCharacters(column.characters);
    const auto stretching = static_cast<int>(std::ranges::count(columns, true, &SampleColumn::stretches));
    for (int number = 0; const SampleColumn& column : columns) {
        const int extra = column.stretches ? std::max(spare / stretching - 1, -widthOfCharacters(4)) : 0;
        setColumnWidth(number++, widthOfCharacters(column.characters) + extra);
    }
}

/// The rows are read on the pool, since most are not on screen.
void SampleTable::copy() {
    std::vector<std::uint64_t> samples;
    for (const QItemSelectionRange& range : selectionModel()->selection()) {
        for (int row = range.top(); row <= range.bottom(); ++row) samples.push_back(model_->sampleAt(row));
    }
    if (samples.empty() || !contents_) return;
    constexpr std::size_t mostCopied = 1000;
    std::ranges::sort(samples);
    const std::size_t leftOut = samples.size() - std::min(samples.size(), mostCopied);
    samples.resize(samples.size() - leftOut);
    const auto read = [samples, leftOut, contents = contents_, columns = model_->columns()] {
        QString text;
        for (const std::uint64_t sample : samples) {
            const SampleSummary summary = contents->summarise(sample, thumbnailSide, valuesInAWideColumn);
            QStringList cells{QString::number(sample)};
            for (const SampleColumn& column : columns) {
                if (column.kind != SampleColumn::Kind::Thumbnail && !summary.error) cells << column.textOf(summary);
            }
            text += tabSeparated(summary.error ? cells << qs("Damaged: " + summary.error->cause) : cells);
        }
        return leftOut == 0 ? text : text + qs("Not copied: " + formatCount(leftOut, "more row") + "\n");
    };
    copying_.run(read, [](const std::shared_ptr<const QString>& text) { QApplication::clipboard()->setText(*text); });
}

bool SampleTable::event(QEvent* event) {
    if (event->type() == QEvent::Show && toReveal_)
        QMetaObject::invokeMethod(this, [this, sample = *toReveal_] { reveal(sample); }, Qt::QueuedConnection);
    return claimsNavigationKey(*event) || claimsCopyKey(*event) || QTableView::event(event);
}

void SampleTable::paintEvent(QPaintEvent* event) {
    const std::uint64_t top = topPosition();
    const std::uint64_t bottom = std::min(model_->list().count(), top + rowsOnScreen() + 1);
    {
        const ContentCache<SampleSummary>::Pass pass(summaries_, contents_);
        const int side = pictureSideFor(*this, thumbnailSide);
        setComplete(true);
        model_->summaries.clear();
        // The next screenful is read ahead, so that scrolling finds it ready.
        for (std::uint64_t position = top; position < std::min(model_->list().count(), 2 * bottom - top); ++position) {
            const std::uint64_t sample = model_->list().sampleAt(position);
            model_->summaries[sample] =
                summaries_.find({sample, static_cast<std::uint64_t>(side)},
                                [=](const Contents& all) { return all.summarise(sample, side, valuesInAWideColumn); });
        }
    }
    QTableView::paintEvent(event);

    // What is wrong with a sample is written across its empty cells.
    QPainter painter(viewport());
    painter.setRenderHint(QPainter::Antialiasing);
    for (std::uint64_t position = top; position < bottom; ++position) {
        const auto row = static_cast<int>(position - model_->firstPosition());
        const SampleSummary* summary = model_->summaryAt(row);
        if (!summary || !summary->error) continue;
        const QRectF line(columnPadding, rowViewportPosition(row), viewport()->width() - columnPadding,
                          sampleRowHeight);
        drawSeverity(painter, {line.left() + 7, line.center().y()}, Severity::Error);
        drawText(painter, line.adjusted(22, 0, 0, 0), qs("Damaged: " + summary->error->cause), Face::Small,
                 theme().fault);
    }
}

void SampleTable::resizeEvent(QResizeEvent* event) {
    QTableView::resizeEvent(event);
    fitColumns();
    scrollToPosition(topPosition());
}

void SampleTable::wheelEvent(QWheelEvent* event) {
    if (!event->modifiers().testFlag(Qt::ShiftModifier)) return QTableView::wheelEvent(event);
    QWheelEvent sideways(event->position(), event->globalPosition(), {},
                         {event->angleDelta().x() + event->angleDelta().y(), 0}, event->buttons(), {}, event->phase(),
                         event->inverted());
    QTableView::wheelEvent(&sideways);
}

void SampleTable::mousePressEvent(QMouseEvent* event) {
    QTableView::mousePressEvent(event);
    if (event->button() == Qt::LeftButton && selectionModel()->isSelected(indexAt(event->pos())))
        handlers_.choose(model_->sampleAt(rowAt(event->pos().y())));
}

void SampleTable::mouseDoubleClickEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton && indexAt(event->pos()).isValid()) handlers_.open();
}

void SampleTable::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    if (event->matches(QKeySequence::Copy)) return copy();
    if (key == Qt::Key_Return || key == Qt::Key_Enter) return handlers_.open();
    if (key == Qt::Key_Left || key == Qt::Key_Right)
        return horizontalScrollBar()->setValue(horizontalScrollBar()->value() + (key == Qt::Key_Left ? -1 : 1));
    const std::optional<std::int64_t> distance = stepForKey(key, 1, static_cast<std::int64_t>(rowsOnScreen()),
                                                            static_cast<std::int64_t>(model_->list().count()));
    if (!distance || event->modifiers().testFlag(Qt::ShiftModifier)) return QTableView::keyPressEvent(event);
    clearSelection();
    handlers_.step(selected_ || key == Qt::Key_End ? *distance : 0);
}

}  // namespace loaderscope::ui
