#include "ui/memory/memory_workspace.h"

#include "ui/memory/allocation_map_card.h"
#include "ui/memory/gpu_card.h"
#include "ui/memory/lifetimes_card.h"
#include "ui/memory/sites_card.h"
#include "ui/memory/usage_tiles.h"

#include <QBoxLayout>

namespace loaderscope::ui {

MemoryWorkspace::MemoryWorkspace(Workbench& workbench, std::function<void()> onScaleChanged)
    : tiles_(new UsageTiles(workbench)), map_(new AllocationMapCard(workbench, std::move(onScaleChanged))),
      lifetimes_(new LifetimesCard(workbench)), sites_(new SitesCard(workbench)), gpus_(new GpuCard) {
    QBoxLayout* column = stackInColumn();
    column->addWidget(tiles_);
    QWidget* lower = split(Qt::Horizontal, lifetimes_, 46, split(Qt::Horizontal, sites_, 57, gpus_, 43), 54);
    column->addWidget(split(Qt::Vertical, map_, 62, lower, 38), 1);
}

void MemoryWorkspace::showFrame(const FramePointer& frame) {
    for (RunView* view : {tiles_, static_cast<RunView*>(map_), lifetimes_, sites_}) view->showFrame(frame);
    gpus_->showReadings(frame->gpus);
}

}  // namespace loaderscope::ui
