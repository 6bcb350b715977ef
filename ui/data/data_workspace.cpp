#include "ui/data/data_workspace.h"

#include "ui/data/opening_notes.h"
#include "ui/data/overview_card.h"
#include "ui/data/sample_browser.h"
#include "ui/data/sample_viewer.h"
#include "ui/data/search_bar.h"
#include "ui/widgets/chip.h"

#include <QApplication>
#include <QBoxLayout>
#include <QMenu>
#include <fmt/format.h>

namespace loaderscope::ui {

DataWorkspace::DataWorkspace(Workbench& workbench, std::function<void()> bringForward)
    : bringForward_(std::move(bringForward)) {
    search_ = new SearchBar(workbench, [this] { uncover(); }, [this] { browser_->setFocus(); });
    browser_ = new SampleBrowser(
        workbench, [this](std::uint64_t sample) { showSample(sample); }, [this] { viewer_->setEnlarged(true); });
    viewer_ = new SampleViewer(workbench, [this](bool enlarged) { setEnlarged(enlarged); });
    overview_ =
        new OverviewCard(workbench, {.onCommand = [this] { uncover(); },
                                     .onBar =
                                         [this](const QString& filter) {
                                             search_->applyCondition(
                                                 filter, QApplication::keyboardModifiers().testFlag(Qt::ShiftModifier));
                                         },
                                     .onField = [this](const std::string& name) { viewer_->chooseField(name); },
                                     .onProblem = [this](const Error& problem) { showProblem(problem); },
                                     .onNote = [this](const CheckNote& note) { showNote(note); }});
    viewer_->onLoaded = [this](const std::shared_ptr<const SampleContents>& contents) {
        overview_->markSample(contents);
    };
    setAccessibleName("Data workspace");
    addListCommands();
    auto* lower = new Splitter("sample-overview", Qt::Horizontal, viewer_, overview_, 0.45);
    parts_ = new Splitter("list-sample", Qt::Vertical, browser_, lower, 0.45);
    QBoxLayout* column = stackInColumn();
    column->addWidget(search_);
    notes_ = new OpeningNotes(workbench);
    column->addWidget(notes_);
    column->addWidget(parts_, 1);
}

void DataWorkspace::addListCommands() {
    for (const auto& [name, key, chip] :
         {std::tuple("Grid", Qt::Key_G, &gridChip_), std::tuple("Table", Qt::Key_T, &tableChip_)}) {
        *chip = new Chip(*addAction(name, key, this,
                                    [this, grid = chip == &gridChip_] {
                                        uncover();
                                        setGrid(grid);
                                    }),
                         Glyph::None);
        search_->addWidget(*chip);
    }
    for (const auto& [name, key, distance] :
         {std::tuple("Next sample", Qt::Key_N, 1), std::tuple("Previous sample", Qt::Key_P, -1)}) {
        addAction(name, key, this, [this, towards = distance] {
            if (isVisible())
                browser_->step(towards);
            else
                bringForward_();
        });
    }
}

void DataWorkspace::addTo(QMenu& menu) {
    menu.addActions(search_->actions());
    menu.addSeparator();
    menu.addActions(actions());
    menu.addMenu("The sample on show")->addActions(viewer_->actions());
    menu.addSeparator();
    menu.addActions(overview_->actions());
}

void DataWorkspace::present(const ViewStatePointer& viewState) {
    search_->showSplits(*viewState->run);
    if (viewState->run->workspace != Workspace::Data) return;
    const ViewStatePointer before = std::exchange(viewState_, viewState);
    const DatasetView& dataset = viewState->run->dataset;
    search_->setVisible(dataset.contents != nullptr);
    parts_->setVisible(dataset.contents != nullptr);
    setAccessibleDescription(qs(dataset.absence));
    if (!dataset.contents) {
        notes_->setNotes({}, false);
        return update();
    }
    if (!before || before->run->sessionNumber != viewState->run->sessionNumber || !before->run->dataset.contents) {
        showsProblem_ = false;
        search_->reset();
        notes_->setNotes({}, false);
        browser_->reset();
        viewer_->reset();
    }
    notes_->setNotes(dataset.contents->dataset().notes(), viewState->run->live);
    search_->present(viewState);
    browser_->present(viewState);
    overview_->present(viewState);
    gridChip_->setProminent(browser_->showsGrid());
    tableChip_->setProminent(!browser_->showsGrid());
    if (const std::optional<std::uint64_t> sample = browser_->currentSample(); sample && !showsProblem_)
        showSample(*sample);
}

void DataWorkspace::setGrid(bool grid) {
    browser_->setGrid(grid);
    gridChip_->setProminent(grid);
    tableChip_->setProminent(!grid);
}

void DataWorkspace::uncover() {
    if (isVisible())
        viewer_->setEnlarged(false);
    else
        bringForward_();
}

bool DataWorkspace::shrinkSample() {
    if (!viewer_->isVisible() || !viewer_->enlarged()) return false;
    viewer_->setEnlarged(false);
    return true;
}

void DataWorkspace::setEnlarged(bool enlarged) {
    const bool typing = search_->isAncestorOf(QApplication::focusWidget());
    browser_->setVisible(!enlarged);
    overview_->setVisible(!enlarged);
    if (enlarged)
        viewer_->focusView();
    else if (isVisible() && !typing)
        browser_->setFocus();
}

void DataWorkspace::showSample(std::uint64_t sample) {
    showsProblem_ = false;
    viewer_->showSample(viewState_->run->dataset.contents, sample);
}

void DataWorkspace::showProblem(const Error& problem) {
    if (problem.sample && *problem.sample < viewState_->run->dataset.index.samples) {
        browser_->choose(*problem.sample);
        viewer_->showBytesOnce(*problem.sample);
    } else {
        showsProblem_ = true;
        viewer_->showProblem(problem);
    }
}

void DataWorkspace::showNote(const CheckNote& note) {
    if (note.samples.empty())
        return search_->applyCondition(
            qs(spellMeasure({Property::File}, viewState_->run->dataset.survey->schema) + " == " + spellText(note.file)),
            false);
    const std::string index = spellMeasure({Property::Index}, viewState_->run->dataset.survey->schema);
    search_->applyCondition(qs(fmt::format("{} in [{}]", index, fmt::join(note.samples, ", "))), false);
    browser_->choose(note.samples.front());
    if (!note.field.empty()) viewer_->chooseField(note.field);
}

void DataWorkspace::paintEvent(QPaintEvent* event) {
    WorkspacePage::paintEvent(event);
    if (!viewState_ || viewState_->run->dataset.contents || viewState_->run->dataset.absence.empty()) return;
    QPainter painter(this);
    drawHint(painter, rect(),
             qs(viewState_->run->dataset.absence) +
                 "\n\nTo look at samples, open the dataset itself from the File menu. "
                 "The other workspaces show all that this trace holds.");
}

}  // namespace loaderscope::ui
