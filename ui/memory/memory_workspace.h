#pragma once

#include "ui/widgets/workspace_page.h"

namespace loaderscope::ui {

class AllocationMapCard;
class GpuCard;

class MemoryWorkspace final : public WorkspacePage {
public:
    MemoryWorkspace(Workbench& workbench, std::function<void()> onScaleChanged);
    void showFrame(const FramePointer& frame) override;
    AllocationMapCard& map() const { return *map_; }

private:
    RunView* tiles_;
    AllocationMapCard* map_;
    RunView* lifetimes_;
    RunView* sites_;
    GpuCard* gpus_;
};

}  // namespace loaderscope::ui
