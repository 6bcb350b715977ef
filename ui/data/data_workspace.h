#pragma once

#include "ui/widgets/workspace_page.h"

class QMenu;

namespace loaderscope::ui {

class DataWorkspace final : public WorkspacePage {
public:
    explicit DataWorkspace(Workbench& workbench);
    void showFrame(const FramePointer& frame) override;
    /// Adds its commands to the window's Data menu.
    void addTo(QMenu& menu);

private:
    Workbench& workbench_;
};

}  // namespace loaderscope::ui
