#pragma once

#include "ui/widgets/workspace_page.h"

namespace loaderscope::ui {

class OwnershipWorkspace final : public WorkspacePage {
public:
    explicit OwnershipWorkspace(Workbench& workbench);
    void present(const ViewStatePointer& viewState) override;

private:
    RunView* graph_;
    RunView* lives_;
    RunView* source_;
};

}  // namespace loaderscope::ui
