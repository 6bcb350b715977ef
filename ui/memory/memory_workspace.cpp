#include "ui/memory/memory_workspace.h"

#include "ui/memory/account_card.h"
#include "ui/memory/allocation_map_card.h"
#include "ui/memory/flame_card.h"
#include "ui/memory/gpu_card.h"
#include "ui/memory/lifetimes_card.h"
#include "ui/memory/no_blocks.h"
#include "ui/memory/owner_history_card.h"
#include "ui/memory/owners_card.h"
#include "ui/memory/sites_card.h"
#include "ui/memory/usage_tiles.h"
#include "ui/memory/what_if_card.h"
#include "ui/widgets/page_choice.h"

#include <QAction>
#include <QBoxLayout>
#include <QStackedWidget>

namespace loaderscope::ui {

MemoryWorkspace::MemoryWorkspace(Workbench& workbench, const std::function<void()>& onViewChanged)
    : choice_(new PageChoice(this, {"Owners", "Map", "Lifetimes", "Flame graph", "What if"}, "01T23", onViewChanged)),
      layouts_(new QStackedWidget), account_(new AccountCard(workbench, *choice_)), owners_(new OwnersCard(workbench)),
      history_(new OwnerHistoryCard(workbench)), tiles_(new UsageTiles(workbench)), pages_(new QStackedWidget),
      map_(new AllocationMapCard(workbench, *choice_, onViewChanged)), lifetimes_(new LifetimesCard(workbench)),
      sites_(new SitesCard(workbench)), gpus_(new GpuCard) {
    choice_->choose(MemoryPage::Map);
    for (QAction* page : choice_->actions())
        connect(page, &QAction::triggered, this, [this] { hasUserChosen_ = true; });
    // In the order of MemoryPage, from the map on.
    pages_->addWidget(map_);
    pages_->addWidget(new LifetimesCard(workbench, choice_));
    pages_->addWidget(new FlameCard(workbench, *choice_));
    pages_->addWidget(new WhatIfCard(workbench, *choice_));
    beside_ = new Splitter("sites-gpus", Qt::Horizontal, sites_, gpus_, 0.43);
    lower_ = new Splitter("lifetimes-sites", Qt::Horizontal, lifetimes_, beside_, 0.54);
    layouts_->addWidget(new Splitter("map-lifetimes", Qt::Vertical, pages_, lower_, 0.38));
    layouts_->addWidget(new Splitter("account-owners", Qt::Vertical, account_,
                                     new Splitter("owners-history", Qt::Horizontal, owners_, history_, 0.38), 0.45));
    QBoxLayout* column = stackInColumn();
    column->addWidget(tiles_);
    column->addWidget(layouts_, 1);
}

void MemoryWorkspace::choosePage(MemoryPage page) {
    hasUserChosen_ = true;
    choice_->choose(page);
}

void MemoryWorkspace::suitPagesTo(const RunViewState& run) {
    if (const std::uint64_t before = std::exchange(session_, run.sessionNumber); before != 0 && before != session_)
        hasUserChosen_ = false;
    choice_->actionOf(MemoryPage::Owners).setVisible(run.hasOwners);
    if (!hasUserChosen_ && run.hasCensus)
        choice_->choose(MemoryPage::Owners);
    else if (choice_->chosen<MemoryPage>() == MemoryPage::Owners && (!hasUserChosen_ || run.settings))
        choice_->choose(MemoryPage::Map);
}

void MemoryWorkspace::present(const ViewStatePointer& viewState) {
    const MemoryView& memory = *viewState->run->memory;
    layouts_->setCurrentIndex(memory.account ? 1 : 0);
    tiles_->setHidden(memory.account || memory.page == MemoryPage::Lifetimes || !areBlocksMeasured(*viewState->run));
    if (memory.account)
        presentAccount(viewState, *memory.account);
    else
        presentBlocks(viewState, memory);
}

void MemoryWorkspace::presentAccount(const ViewStatePointer& viewState, const AccountView& account) {
    for (RunView* view : {account_, owners_, history_}) view->present(viewState);
    history_->setVisible(OwnerHistoryCard::hasAnything(account));
    // The bars never give their room back within a run, so that the owners stay put from step to step.
    if (std::exchange(sizedForRun_, viewState->run->runNumber) != viewState->run->runNumber) accountHeight_ = 0;
    accountHeight_ = std::max(accountHeight_, AccountCard::heightFor(account));
    Splitter::suggestLength(*account_, accountHeight_);
}

void MemoryWorkspace::presentBlocks(const ViewStatePointer& viewState, const MemoryView& memory) {
    pages_->setCurrentIndex(static_cast<int>(memory.page) - static_cast<int>(MemoryPage::Map));
    auto* page = static_cast<RunView*>(pages_->currentWidget());
    for (RunView* view : {tiles_, static_cast<RunView*>(map_), lifetimes_, sites_}) view->present(viewState);
    if (page != map_) page->present(viewState);
    gpus_->present(viewState);
    const bool hasBlocks = !memory.spaces.empty();
    const bool hasGpus = viewState->gpus && *viewState->gpus && !(*viewState->gpus)->empty();
    lifetimes_->setVisible(hasBlocks);
    sites_->setVisible(hasBlocks);
    gpus_->setVisible(hasGpus);
    beside_->setVisible(hasBlocks || hasGpus);
    lower_->setVisible((hasBlocks || hasGpus) && memory.page != MemoryPage::Lifetimes);
}

}  // namespace loaderscope::ui
