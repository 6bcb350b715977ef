#pragma once

#include "ui/widgets/workspace_page.h"

class QStackedWidget;

namespace loaderscope::ui {

class LayoutCard;
class OutputCard;
class PageChoice;
class SettingsBar;
class SlotCards;

class BatchesWorkspace final : public WorkspacePage {
public:
    BatchesWorkspace(Workbench& workbench, const std::function<void()>& onViewChanged);

    void present(const ViewStatePointer& viewState) override;
    SettingsBar& settings() const { return *settings_; }
    PageChoice& pages() const { return *choice_; }

    /// As though the user had chosen it, so that the page does not change by itself.
    void choosePage(BatchPage page);

private:
    void suitPagesTo(const RunViewState& run);

    PageChoice* choice_;
    QStackedWidget* pages_;  ///< In the order of BatchPage.
    SettingsBar* settings_;
    RunView* pipeline_;
    RunView* source_;
    SlotCards* cards_ = nullptr;
    LayoutCard* layout_ = nullptr;
    RunView* ledger_ = nullptr;
    WorkspacePage* values_ = nullptr;
    OutputCard* output_ = nullptr;
    RunView* text_ = nullptr;
    RunView* stages_ = nullptr;
    RunView* lines_ = nullptr;
    RunView* pace_ = nullptr;
    QWidget* upper_ = nullptr;
    bool isViewerEnlarged_ = false;
    bool hasText_ = false;  ///< Some batch of the run has had it, like the next.
    bool hasStages_ = false;
    std::uint64_t session_ = 0;
    std::optional<BatchPage> suggested_;
    bool hasUserChosen_ = false;
};

}  // namespace loaderscope::ui
