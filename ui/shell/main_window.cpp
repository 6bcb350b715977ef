#include "ui/shell/main_window.h"

#include "core/views/naming.h"
#include "ui/batches/batches_workspace.h"
#include "ui/batches/settings_bar.h"
#include "ui/data/data_workspace.h"
#include "ui/memory/allocation_map_card.h"
#include "ui/memory/memory_workspace.h"
#include "ui/ownership/ownership_workspace.h"
#include "ui/shell/banner.h"
#include "ui/shell/comparison_dialog.h"
#include "ui/shell/findings_panel.h"
#include "ui/shell/inspector_panel.h"
#include "ui/shell/program_bar.h"
#include "ui/shell/start_screen.h"
#include "ui/shell/top_bar.h"
#include "ui/shell/transport.h"
#include "ui/shell/workspace_rail.h"
#include "ui/timeline/timeline_panel.h"
#include "ui/widgets/editor.h"
#include "ui/widgets/page_choice.h"

#include <QBoxLayout>
#include <QDropEvent>
#include <QFile>
#include <QMenuBar>
#include <QMimeData>
#include <QStackedWidget>

namespace loaderscope::ui {
namespace {

QBoxLayout* tightLayout(QBoxLayout::Direction direction, QWidget* parent = nullptr) {
    auto* layout = new QBoxLayout(direction, parent);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    return layout;
}

/// Panels touch, so their divider is a line. Qt lets it be grabbed from a little to each side.
Splitter* panelSplitter(const QString& name, Qt::Orientation orientation, QWidget* first, QWidget* second) {
    auto* splitter = new Splitter(name, orientation, first, second, 0.2);
    splitter->setHandleWidth(1);
    splitter->setProperty("lined", true);
    return splitter;
}

QString droppedPath(const QMimeData& data) {
    return data.urls().size() == 1 ? data.urls().front().toLocalFile() : QString();
}

}  // namespace

MainWindow::MainWindow(std::optional<Preferences> preferences)
    : remembers_(preferences.has_value()), preferences_(std::move(preferences).value_or(Preferences{})),
      workbench_([this](std::shared_ptr<const ViewState> viewState) { receive(std::move(viewState)); }) {
    setWindowTitle("Loaderscope");
    setAcceptDrops(true);
    setMinimumSize(1060, 620);
    new Editor(*this, preferences_.editor, [this] { savePreferences(); });
    QMenu* fileMenu = menuBar()->addMenu("&File");
    QMenu* viewMenu = menuBar()->addMenu("&View");
    QMenu* runMenu = menuBar()->addMenu("&Run");
    loaderMenu_ = menuBar()->addMenu("&Loader");
    dataMenu_ = menuBar()->addMenu("&Data");
    runActions_.push_back(runMenu->menuAction());
    switchVersion_ = new QAction(this);

    banner_ = new Banner(workbench_);
    start_ =
        new StartScreen(workbench_, {[this] { chooseFolder(); }, [this] { chooseFile(); },
                                     [this](const QString& path) { openPath(path); }, [this] { chooseProgram(); }});
    start_->setRecentPaths(preferences_.recentPaths);
    screens_ = new QStackedWidget;
    screens_->addWidget(start_);
    screens_->addWidget(buildRunPage(*runMenu));
    setCentralWidget(new QWidget);
    QBoxLayout* column = tightLayout(QBoxLayout::TopToBottom, centralWidget());
    column->addWidget(screens_, 1);
    column->addWidget(banner_);

    fillFileMenu(*fileMenu);
    fillViewMenu(*viewMenu);
    batches_->settings().addTo(*loaderMenu_);
    data_->addTo(*dataMenu_);
    fillHelpMenu(*menuBar()->addMenu("&Help"));
    present(std::make_shared<ViewState>());
    start_->setFocus();
    restoreLayout();
    if (!restoreGeometry(preferences_.geometry)) resize(QSize(1600, 960).boundedTo(screen()->availableSize()));
}

MainWindow::~MainWindow() {
    // Views wait for their jobs on the workbench's pool, so they go first.
    delete takeCentralWidget();
}

QWidget* MainWindow::buildRunPage(QMenu& runMenu) {
    transport_ = new Transport(workbench_, runMenu, [this] { sendViewport(); });
    topBar_ = new TopBar(transport_, *switchVersion_);
    runMenu.addSeparator();
    programBar_ = new ProgramBar(workbench_, runMenu, [this] { showBatchPage(BatchPage::Output); });
    rail_ = new WorkspaceRail;
    pages_ = new QStackedWidget;
    pages_->addWidget(data_ = new DataWorkspace(workbench_, [this] { showWorkspace(Workspace::Data); }));
    pages_->addWidget(batches_ = new BatchesWorkspace(workbench_, [this] { sendViewport(); }));
    pages_->addWidget(memory_ = new MemoryWorkspace(workbench_, [this] { sendViewport(); }));
    pages_->addWidget(new OwnershipWorkspace(workbench_));
    inspector_ = new InspectorPanel(workbench_, std::bind_front(&MainWindow::openBeside, this));
    inspector_->setMinimumSize(240, 80);
    sidePanel_ =
        panelSplitter("inspector-findings", Qt::Vertical, inspector_, findings_ = new FindingsPanel(workbench_));
    timeline_ = new TimelinePanel(workbench_);

    auto* middle = new QWidget;
    QBoxLayout* row = tightLayout(QBoxLayout::LeftToRight, middle);
    row->addWidget(rail_);
    row->addWidget(panelSplitter("workspace-inspector", Qt::Horizontal, pages_, sidePanel_), 1);
    auto* page = new QWidget;
    QBoxLayout* column = tightLayout(QBoxLayout::TopToBottom, page);
    column->addWidget(topBar_);
    column->addWidget(programBar_);
    column->addWidget(panelSplitter("workspace-timeline", Qt::Vertical, middle, timeline_), 1);
    // Focus rests here, so that the keys of the menus work and no button is outlined until Tab is pressed.
    page->setFocusPolicy(Qt::ClickFocus);
    return page;
}

void MainWindow::receive(std::shared_ptr<const ViewState> viewState) {
    const std::lock_guard lock(arrivingMutex_);
    if (std::exchange(arriving_, std::move(viewState)))
        return;  // The call that is queued already will take the newer one.
    const auto take = [this] {
        std::unique_lock taking(arrivingMutex_);
        const std::shared_ptr<const ViewState> newest = std::exchange(arriving_, nullptr);
        taking.unlock();
        present(newest);
    };
    QMetaObject::invokeMethod(this, take, Qt::QueuedConnection);
}

void MainWindow::present(const std::shared_ptr<const ViewState>& viewState) {
    const std::shared_ptr<const ViewState> previous = std::exchange(viewState_, viewState);
    banner_->present(viewState);
    if (viewState->comparison && viewState->comparison != previous->comparison)
        showComparison(*this, *viewState->comparison);
    for (QAction* action : runActions_) action->setEnabled(viewState->run.has_value());
    loaderMenu_->setEnabled(viewState->run && viewState->run->live);
    dataMenu_->setEnabled(viewState->run && viewState->run->dataset.contents);
    switchVersion_->setEnabled(viewState->run && !viewState->run->program.example.empty());
    switchVersion_->setText(viewState->run && viewState->run->program.fixed ? "Run the faulty version"
                                                                            : "Run the fixed version");
    if (const int screen = viewState->run ? 1 : 0; screen != screens_->currentIndex()) {
        screens_->setCurrentIndex(screen);
        screens_->currentWidget()->setFocus();
    }
    setWindowTitle(viewState->run ? qs(viewState->run->title) + " – Loaderscope" : "Loaderscope");
    if (!viewState->run) return;

    const RunViewState& run = *viewState->run;
    const RunViewState* before = previous && previous->run ? &*previous->run : nullptr;
    if (!before || previous->openPath != viewState->openPath) arriveIn(*viewState);
    if (!before || before->selection.finding != run.selection.finding || before->runNumber != run.runNumber)
        followFinding(run);
    if (run.transport.batchNumber) workspaceRequested_ = false;

    pages_->setCurrentIndex(static_cast<int>(run.workspace));
    static_cast<WorkspacePage*>(pages_->currentWidget())->present(viewState);
    if (run.workspace != Workspace::Batches) batches_->settings().present(viewState);
    if (run.workspace != Workspace::Data) data_->present(viewState);
    memory_->suitPagesTo(run);
    topBar_->present(viewState);
    programBar_->present(viewState);
    transport_->present(viewState);
    timeline_->present(viewState);
    inspector_->present(viewState);
    findings_->present(viewState);
    sendViewport();
}

void MainWindow::arriveIn(const ViewState& viewState) {
    if (viewState.openPath.empty()) return;
    const Evidence evidence = viewState.run->evidence;
    const bool onlyGpuMemory =
        covers(evidence, Evidence::GpuMemory) && covers(Evidence::GpuMemory | Evidence::Batches, evidence);
    if (!workspaceRequested_)
        workspaceActions_[static_cast<std::size_t>(onlyGpuMemory ? Workspace::Memory : Workspace::Batches)]->setChecked(
            true);
    preferences_.noteOpened(QFile::decodeName(
        (viewState.openPath.has_filename() ? viewState.openPath : viewState.openPath.parent_path()).c_str()));
    start_->setRecentPaths(preferences_.recentPaths);
    savePreferences();
}

void MainWindow::followFinding(const RunViewState& run) {
    const auto finding = std::ranges::find(run.verdict.findings, run.selection.finding, keyOf);
    if (finding == run.verdict.findings.end() || workspaceRequested_) return;
    const auto [workspace, page] = destinationOf(*finding, run);
    workspaceActions_[static_cast<std::size_t>(workspace)]->setChecked(true);
    if (page) batches_->choosePage(*page);
}

void MainWindow::showWorkspace(Workspace workspace) {
    workspaceRequested_ = !viewState_->run;
    workspaceActions_[static_cast<std::size_t>(workspace)]->setChecked(true);
    sendViewport();
}

void MainWindow::showMemoryPage(MemoryPage page) {
    memory_->choosePage(page);
    showWorkspace(Workspace::Memory);
}

void MainWindow::showBatchPage(BatchPage page) {
    batches_->choosePage(page);
    showWorkspace(Workspace::Batches);
}

void MainWindow::sendViewport() {
    if (workspaceActions_.empty()) return;
    const auto chosen = std::ranges::find_if(workspaceActions_, &QAction::isChecked) - workspaceActions_.begin();
    const Viewport viewport{static_cast<Workspace>(chosen),
                            timeline_->columns(),
                            memory_->map().scale(),
                            transport_->unit() == StepUnit::Event,
                            memory_->pages().chosen<MemoryPage>(),
                            batches_->pages().chosen<BatchPage>()};
    if (std::exchange(viewport_, viewport) != viewport) workbench_.setViewport(viewport);
}

bool MainWindow::answered() {
    const auto lacksSamples = [](const QWidget* widget) {
        const auto* view = dynamic_cast<const PaintsSamples*>(widget);
        return view && !view->complete() && !widget->visibleRegion().isEmpty();
    };
    return viewState_->commandsDone == workbench_.commandsPosted() && !viewState_->progress &&
           std::ranges::none_of(findChildren<QWidget*>(), lacksSamples);
}

bool MainWindow::settled() {
    return answered() && workbench_.pool().idle() &&
           !(viewState_->run &&
             (viewState_->run->runningAhead || viewState_->run->fillingIn || viewState_->run->dataset.fillingIn));
}

void MainWindow::resizeEvent(QResizeEvent* event) {
    QMainWindow::resizeEvent(event);
    Splitter::suggestLength(*sidePanel_, std::clamp(width() / 5 + 10, 280, 400));
    timeline_->setCompact(height() < 860);
    findings_->fitHeight();
    sendViewport();
}

void MainWindow::leaveRun(const std::function<void()>& leave) {
    holdsProgram() ? programBar_->askBeforeLeaving(leave) : leave();
}

void MainWindow::open(const OpenRequest& request) {
    leaveRun([this, request] { workbench_.open(request); });
}

void MainWindow::openPath(const QString& path) {
    open({.path = QFile::encodeName(path).toStdString()});
}

void MainWindow::openBeside(const std::string& dataFile) {
    auto* other = new MainWindow;
    other->setParent(this, Qt::Window);
    other->setAttribute(Qt::WA_DeleteOnClose);
    other->resize((size() * 0.85).expandedTo(other->minimumSize()));
    other->showWorkspace(Workspace::Data);
    other->workbench().open({.path = dataFile});
    other->workbench().select(Selection::ofSample(0));
    other->show();
}

void MainWindow::restoreLayout() {
    for (Splitter* splitter : Splitter::allIn(*centralWidget())) {
        const auto saved = preferences_.shares.find(splitter->objectName());
        splitter->chooseShare(saved == preferences_.shares.end() ? std::nullopt : std::optional(saved->second));
    }
}

void MainWindow::savePreferences() {
    for (const Splitter* splitter : Splitter::allIn(*centralWidget())) {
        if (splitter->chosenShare()) preferences_.shares[splitter->objectName()] = *splitter->chosenShare();
    }
    if (remembers_) preferences_.save();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    if (holdsProgram() && !mayLeaveProgram_) {
        event->ignore();
        return leaveRun([this] {
            mayLeaveProgram_ = true;
            close();
        });
    }
    preferences_.geometry = saveGeometry();
    savePreferences();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (droppedPath(*event->mimeData()).isEmpty()) return;
    // Never the proposed action: a file manager deletes what it has moved.
    event->setDropAction(Qt::CopyAction);
    event->accept();
}

void MainWindow::dropEvent(QDropEvent* event) {
    event->setDropAction(Qt::CopyAction);
    event->accept();
    openPath(droppedPath(*event->mimeData()));
}

}  // namespace loaderscope::ui
