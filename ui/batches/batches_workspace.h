#pragma once

#include "ui/widgets/workspace_page.h"

class QStackedWidget;

namespace loaderscope::ui {

class LayoutCard;
class PageChoice;
class SettingsBar;
class SlotCards;

class BatchesWorkspace final : public WorkspacePage {
public:
    BatchesWorkspace(Workbench& workbench, const std::function<void()>& onViewChanged);

    void showFrame(const FramePointer& frame) override;
    SettingsBar& settings() const { return *settings_; }
    PageChoice& pages() const { return *choice_; }

private:
    PageChoice* choice_;
    QStackedWidget* pages_;  ///< In the order of BatchPage.
    SettingsBar* settings_;
    RunView* pipeline_;
    RunView* source_;
    SlotCards* cards_ = nullptr;
    LayoutCard* layout_ = nullptr;
};

}  // namespace loaderscope::ui
