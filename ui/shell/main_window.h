#pragma once

#include "core/workbench/workbench.h"
#include "ui/shell/preferences.h"

#include <QMainWindow>

class QStackedWidget;

namespace loaderscope::ui {

class Banner;
class BatchesWorkspace;
class DataWorkspace;
class FindingsPanel;
class InspectorPanel;
class MemoryWorkspace;
class ProgramBar;
class StartScreen;
class TimelinePanel;
class TopBar;
class Transport;
class WorkspacePage;
class WorkspaceRail;

/// Hands each of the workbench's view states to the views.
class MainWindow final : public QMainWindow {
public:
    /// With no `preferences` it starts from the defaults and saves nothing.
    explicit MainWindow(std::optional<Preferences> preferences = std::nullopt);
    ~MainWindow() override;

    Workbench& workbench() { return workbench_; }
    /// Without a call, each dataset or trace opens in the workspace that suits it.
    void showWorkspace(Workspace workspace);
    void showMemoryPage(MemoryPage page);
    void showBatchPage(BatchPage page);

    /// The view state on show; null before the first.
    const ViewState* viewState() const { return viewState_.get(); }
    /// Whether the view state reflects every command, and every view has painted the samples that it shows.
    bool answered();
    /// Also, whether the loader and all background work have come to rest.
    bool settled();

protected:
    void resizeEvent(QResizeEvent* event) override;
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    QWidget* buildRunPage(QMenu& runMenu);
    void fillFileMenu(QMenu& menu);
    void fillViewMenu(QMenu& menu);
    void fillHelpMenu(QMenu& menu);
    QAction* addRunAction(QMenu& menu, const QString& name, const QKeySequence& key, std::function<void()> act);
    void addPanelToggle(QMenu& menu, const QString& name, const QKeySequence& key, QWidget& panel, bool& shown);

    void receive(std::shared_ptr<const ViewState> viewState);
    void present(const std::shared_ptr<const ViewState>& viewState);
    void arriveIn(const ViewState& viewState);
    void followFinding(const RunViewState& run);
    void sendViewport();

    bool holdsProgram() const { return viewState_->run && viewState_->run->status.isHeld(); }
    /// For whatever closes the open run. If that would let a paused program go, it asks first.
    void leaveRun(const std::function<void()>& leave);
    void open(const OpenRequest& request);
    void openPath(const QString& path);
    void openBeside(const std::string& dataFile);
    void chooseFolder();
    void chooseFile();
    void chooseProgram();
    void chooseWhereToSave();
    void choosePictureFile(QWidget& view, const QString& name);
    void chooseEarlierRun();
    void restoreLayout();
    void savePreferences();

    bool remembers_;
    Preferences preferences_;
    std::shared_ptr<const ViewState> viewState_;
    std::mutex arrivingMutex_;
    std::shared_ptr<const ViewState> arriving_;
    Viewport viewport_;
    bool workspaceRequested_ = false;
    bool mayLeaveProgram_ = false;

    QStackedWidget* screens_ = nullptr;
    QStackedWidget* pages_ = nullptr;  ///< In the order of Workspace.
    Banner* banner_ = nullptr;
    StartScreen* start_ = nullptr;
    TopBar* topBar_ = nullptr;
    ProgramBar* programBar_ = nullptr;
    Transport* transport_ = nullptr;
    WorkspaceRail* rail_ = nullptr;
    DataWorkspace* data_ = nullptr;
    BatchesWorkspace* batches_ = nullptr;
    MemoryWorkspace* memory_ = nullptr;
    QWidget* sidePanel_ = nullptr;
    InspectorPanel* inspector_ = nullptr;
    FindingsPanel* findings_ = nullptr;
    TimelinePanel* timeline_ = nullptr;
    QAction* switchVersion_ = nullptr;
    std::vector<QAction*> workspaceActions_;
    std::vector<QAction*> runActions_;  ///< Enabled only while something is open.
    QMenu* dataMenu_ = nullptr;
    QMenu* loaderMenu_ = nullptr;

    Workbench workbench_;  // Last, so that its thread ends before what receive() uses.
};

}  // namespace loaderscope::ui
