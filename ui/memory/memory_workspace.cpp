#include "ui/memory/memory_workspace.h"

#include "ui/memory/allocation_map_card.h"
#include "ui/memory/flame_card.h"
#include "ui/memory/gpu_card.h"
#include "ui/memory/lifetimes_card.h"
#include "ui/memory/sites_card.h"
#include "ui/memory/usage_tiles.h"
#include "ui/memory/what_if_card.h"
#include "ui/widgets/page_choice.h"

#include <QBoxLayout>
#include <QStackedWidget>

namespace loaderscope::ui {

MemoryWorkspace::MemoryWorkspace(Workbench& workbench, const std::function<void()>& onViewChanged)
    : choice_(new PageChoice(this, {"Map", "Flame graph", "What if"}, 1, onViewChanged)),
      tiles_(new UsageTiles(workbench)), pages_(new QStackedWidget),
      map_(new AllocationMapCard(workbench, *choice_, onViewChanged)), lifetimes_(new LifetimesCard(workbench)),
      sites_(new SitesCard(workbench)), gpus_(new GpuCard) {
    pages_->addWidget(map_);
    pages_->addWidget(new FlameCard(workbench, *choice_));
    pages_->addWidget(new WhatIfCard(workbench, *choice_));
    QBoxLayout* column = stackInColumn();
    column->addWidget(tiles_);
    auto* right = new Splitter("sites-gpus", Qt::Horizontal, sites_, gpus_, 0.43);
    auto* lower = new Splitter("lifetimes-sites", Qt::Horizontal, lifetimes_, right, 0.54);
    column->addWidget(new Splitter("map-lifetimes", Qt::Vertical, pages_, lower, 0.38), 1);
}

void MemoryWorkspace::present(const ViewStatePointer& viewState) {
    pages_->setCurrentIndex(static_cast<int>(viewState->run->memory->page));
    auto* page = static_cast<RunView*>(pages_->currentWidget());
    for (RunView* view : {tiles_, static_cast<RunView*>(map_), lifetimes_, sites_}) view->present(viewState);
    if (page != map_) page->present(viewState);
    gpus_->present(viewState);
}

}  // namespace loaderscope::ui
