#pragma once

#include "ui/widgets/workspace_page.h"

class QMenu;

namespace loaderscope::ui {

class Chip;
class OpeningNotes;
class OverviewCard;
class SampleBrowser;
class SampleViewer;
class SearchBar;

/// The dataset as it is stored: its samples, one of them in depth, and an overview of all.
class DataWorkspace final : public WorkspacePage {
public:
    /// `bringForward` asks the window to show this workspace.
    DataWorkspace(Workbench& workbench, std::function<void()> bringForward);

    void present(const ViewStatePointer& viewState) override;
    /// Adds its commands to the window's Data menu.
    void addTo(QMenu& menu);
    /// Returns false unless an enlarged sample was on show.
    bool shrinkSample();

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void addListCommands();
    void uncover();
    void setEnlarged(bool enlarged);
    void showSample(std::uint64_t sample);
    void showProblem(const Error& problem);
    void showNote(const CheckNote& note);
    void setGrid(bool grid);

    std::function<void()> bringForward_;
    ViewStatePointer viewState_;
    bool showsProblem_ = false;
    OpeningNotes* notes_ = nullptr;
    SearchBar* search_ = nullptr;
    SampleBrowser* browser_ = nullptr;
    SampleViewer* viewer_ = nullptr;
    OverviewCard* overview_ = nullptr;
    QWidget* parts_ = nullptr;
    Chip* gridChip_ = nullptr;
    Chip* tableChip_ = nullptr;
};

}  // namespace loaderscope::ui
