#pragma once

#include "ui/widgets/workspace_page.h"

class QStackedWidget;

namespace loaderscope::ui {

class AllocationMapCard;
class GpuCard;
class PageChoice;

class MemoryWorkspace final : public WorkspacePage {
public:
    MemoryWorkspace(Workbench& workbench, const std::function<void()>& onViewChanged);
    void present(const ViewStatePointer& viewState) override;
    AllocationMapCard& map() const { return *map_; }
    PageChoice& pages() const { return *choice_; }

private:
    PageChoice* choice_;
    RunView* tiles_;
    QStackedWidget* pages_;
    AllocationMapCard* map_;
    RunView* lifetimes_;
    RunView* sites_;
    GpuCard* gpus_;
};

}  // namespace loaderscope::ui
