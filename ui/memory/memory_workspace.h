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
    void choosePage(MemoryPage page);
    /// Until the user chooses, a recorded program opens on its owners and anything else on its map.
    void suitPagesTo(const RunViewState& run);

private:
    void presentAccount(const ViewStatePointer& viewState, const AccountView& account);
    void presentBlocks(const ViewStatePointer& viewState, const MemoryView& memory);

    PageChoice* choice_;
    QStackedWidget* layouts_;
    RunView* account_;
    RunView* owners_;
    RunView* history_;
    RunView* tiles_;
    QStackedWidget* pages_;
    AllocationMapCard* map_;
    RunView* lifetimes_;
    RunView* sites_;
    GpuCard* gpus_;
    QWidget* beside_ = nullptr;
    QWidget* lower_ = nullptr;
    std::uint64_t session_ = 0;
    std::uint64_t sizedForRun_ = 0;
    int accountHeight_ = 0;
    bool hasUserChosen_ = false;
};

}  // namespace loaderscope::ui
