#include "ui/data/search_bar.h"

#include "core/views/naming.h"
#include "ui/data/reading_dialog.h"
#include "ui/data/tool_card.h"
#include "ui/widgets/chip.h"
#include "ui/widgets/menu_fields.h"

#include <QBoxLayout>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMenu>
#include <fmt/format.h>

namespace loaderscope::ui {
namespace {

constexpr auto filterHelp =
    "Compare fields with == != < <= > >= in contains, and join with and, or, not.\n"
    "A field has .width .height .channels .length .size .shape .ndim .dtype .format .min .max .mean .nonfinite\n"
    "A sample has index, size, file, key and damaged. Press Enter to apply.";

std::string countOf(const DatasetView& dataset) {
    const SurveyResult& survey = *dataset.survey;
    if (survey.matches)
        return fmt::format("{} of {}{}", formatCount(survey.matches->size()), formatCount(survey.filtered, "sample"),
                           survey.complete ? "" : " so far");
    const std::string count = formatCount(dataset.index.samples, "sample");
    return dataset.index.complete ? count
                                  : fmt::format("{} so far, {} indexed", count, formatPercent(dataset.index.fraction));
}

}  // namespace

SearchBar::SearchBar(Workbench& workbench, const std::function<void()>& onCommand, std::function<void()> onDone)
    : workbench_(workbench), onDone_(std::move(onDone)), row_(new QHBoxLayout), filter_(new QLineEdit),
      count_(new TextLine("Count of samples", Face::Body)), split_(new Chip("Split")), goTo_(new QLineEdit),
      mistake_(new FaultNote("Mistake", 2, Severity::Error)) {
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(6);
    column->addLayout(row_);
    column->addWidget(mistake_);
    row_->addWidget(filter_, 5);
    row_->addSpacing(6);
    row_->addWidget(count_);
    row_->addStretch(1);
    row_->addWidget(split_);
    row_->addWidget(goTo_);
    count_->setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Fixed);

    filter_->setAccessibleName("Filter");
    filter_->setToolTip(literalToolTip(filterHelp));
    filter_->setFont(fontOf(Face::Mono));
    filter_->setClearButtonEnabled(true);
    filter_->findChild<QAbstractButton*>()->setAccessibleName("Clear the filter");
    filter_->setMinimumSize(180, 30);
    filter_->setMaximumWidth(560);
    goTo_->setAccessibleName("Go to sample");
    goTo_->setFixedSize(150, 30);
    for (QLineEdit* field : {filter_, goTo_}) field->installEventFilter(this);
    connect(filter_, &QLineEdit::returnPressed, this, [this, onCommand] {
        onCommand();
        applyFilter();
    });
    connect(filter_, &QLineEdit::textChanged, this, [this](const QString& text) {
        if (text.isEmpty() && !applied_.isEmpty()) applyFilter();
    });
    connect(goTo_, &QLineEdit::returnPressed, this, [this] {
        workbench_.goToSample(goTo_->text().trimmed().toStdString());
        awaitedLookup_ = workbench_.commandsPosted();
    });
    connect(goTo_, &QLineEdit::textEdited, this, [this] { workbench_.goToSample({}); });

    const auto editing = [onCommand](QLineEdit* field) {
        return [onCommand, field] {
            onCommand();
            field->setFocus();
            field->selectAll();
        };
    };
    addAction("Filter the samples…", QKeySequence("Ctrl+F"), this, editing(filter_));
    addAction("Clear the filter", QKeySequence("Ctrl+Shift+F"), filter_, &QLineEdit::clear);
    addAction("Go to an index or key…", QKeySequence("Ctrl+L"), this, editing(goTo_));
    chooseSplit_ = addAction("Choose the split…", QKeySequence("Ctrl+Shift+L"), this, [this, onCommand] {
        onCommand();
        split_->click();
    });
    readDifferently_ = addAction("Read differently…", QKeySequence("Ctrl+Shift+D"), this, [this] {
        askHowToRead(*window(), openedWith_, [this](const OpenOptions& chosen) {
            workbench_.reopenDataset([chosen](OpenOptions& options) { options = chosen; });
        });
    });
    auto* splits = new QMenu("Split", this);
    split_->setMenu(splits);
    fillWhenShown(*splits, [this](QMenu& menu) {
        for (const std::string& name : splits_)
            addChoice(menu, qs(name), name == openSplit_, [this, name] {
                workbench_.reopenDataset([name](OpenOptions& options) { options.split = name; });
            });
    });
}

void SearchBar::addWidget(QWidget* widget) {
    row_->addWidget(widget);
}

void SearchBar::reset() {
    applied_.clear();
    filter_->clear();
    filter_->setPlaceholderText("Filter");
    goTo_->clear();
    suggested_ = awaitingFilter_ = false;
    awaitedLookup_.reset();
}

void SearchBar::applyFilter() {
    applied_ = filter_->text();
    awaitingFilter_ = true;
    workbench_.filterSamples(applied_.toStdString());
}

void SearchBar::applyCondition(const QString& condition, bool narrow) {
    const bool loose = applied_.contains("or", Qt::CaseInsensitive) || applied_.contains("||");
    if (narrow && !applied_.trimmed().isEmpty())
        filter_->setText((loose ? "(" + applied_ + ")" : applied_) + " and " + condition);
    else
        filter_->setText(applied_ == condition ? QString() : condition);
    applyFilter();
}

void SearchBar::showSplits(const RunViewState& run) {
    splits_.clear();
    openedWith_ = run.dataset.openedWith;
    readDifferently_->setEnabled(run.live && !openedWith_.python);
    if (run.live) {
        const DatasetInfo& info = run.dataset.contents->dataset().info();
        splits_ = info.splits;
        openSplit_ = info.split;
    }
    split_->setVisible(splits_.size() > 1);
    split_->setLabel(qs("Split: " + openSplit_));
    chooseSplit_->setEnabled(splits_.size() > 1);
}

void SearchBar::present(const ViewStatePointer& viewState) {
    const DatasetView& dataset = viewState->run->dataset;
    goTo_->setPlaceholderText(dataset.survey->schema.hasKeys() ? "Go to index or key" : "Go to index");
    count_->setText(qs(countOf(dataset)));
    suggestFilter(*dataset.survey);
    showMistake(dataset);
    if (awaitedLookup_ && viewState->commandsDone >= *awaitedLookup_ && !dataset.lookingUp) {
        awaitedLookup_.reset();
        if (dataset.lookupFailure.empty() && goTo_->hasFocus()) onDone_();
    }
}

void SearchBar::suggestFilter(const SurveyResult& survey) {
    if (suggested_ || (survey.histograms.empty() && !survey.complete)) return;
    suggested_ = true;
    QStringList conditions;
    for (const Histogram& histogram : survey.histograms) {
        const Bar& bar = histogram.bars[histogram.bars.size() / 2];
        if (histogram.classes && conditions.isEmpty()) conditions << qs(bar.filter);
        if (histogram.classes || histogram.measure.property == Property::RecordSize) continue;
        conditions << qs(fmt::format("{} > {:g}", histogram.title, bar.bin.low));
        break;
    }
    filter_->setPlaceholderText("Filter, such as  " +
                                (conditions.isEmpty() ? "index >= 10 and not damaged" : conditions.join(" and ")));
}

void SearchBar::showMistake(const DatasetView& dataset) {
    const SurveyResult& survey = *dataset.survey;
    const std::optional<FilterError>& error = survey.filterError;
    if (!dataset.lookupFailure.empty())
        mistake_->setText(qs(asSentence(dataset.lookupFailure)));
    else
        mistake_->setText(error ? qs(error->message) : QString());
    if (!error || !awaitingFilter_ || qs(survey.filter) != filter_->text()) return;
    awaitingFilter_ = false;
    const auto charactersIn = [&](std::size_t offset, std::size_t size) {
        return static_cast<int>(qs(std::string_view(survey.filter).substr(offset, size)).size());
    };
    filter_->setCursorPosition(charactersIn(0, error->offsetBytes));
    filter_->cursorForward(true, charactersIn(error->offsetBytes, error->sizeBytes));
    markInvalid(*filter_, {});
}

bool SearchBar::eventFilter(QObject*, QEvent* event) {
    if (event->type() != QEvent::ShortcutOverride && event->type() != QEvent::KeyPress) return false;
    const int key = static_cast<QKeyEvent*>(event)->key();
    // While a search runs, Escape is left to cancel it.
    if ((key != Qt::Key_Escape && key != Qt::Key_Down) || awaitedLookup_) return false;
    event->accept();
    if (event->type() == QEvent::KeyPress) onDone_();
    return true;
}

}  // namespace loaderscope::ui
