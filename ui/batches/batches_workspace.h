#pragma once

#include "ui/widgets/workspace_page.h"

namespace loaderscope::ui {

class LayoutCard;
class SettingsBar;
class SlotCards;

class BatchesWorkspace final : public WorkspacePage {
public:
    explicit BatchesWorkspace(Workbench& workbench);

    void showFrame(const FramePointer& frame) override;
    SettingsBar& settings() const { return *settings_; }

private:
    SettingsBar* settings_;
    RunView* pipeline_;
    RunView* source_;
    SlotCards* cards_ = nullptr;
    LayoutCard* layout_ = nullptr;
};

}  // namespace loaderscope::ui
