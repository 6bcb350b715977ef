#include "ui/batches/batches_workspace.h"

#include "ui/batches/layout_card.h"
#include "ui/batches/pipeline_strip.h"
#include "ui/batches/settings_bar.h"
#include "ui/widgets/source_card.h"

#include <QBoxLayout>

namespace loaderscope::ui {

BatchesWorkspace::BatchesWorkspace(Workbench& workbench)
    : settings_(new SettingsBar(workbench)), pipeline_(new PipelineStrip(workbench)),
      source_(new SourceCard(workbench)) {
    const SlotHover hover = [this](std::optional<std::uint32_t> slot) {
        cards_->setHovered(slot);
        layout_->setHovered(slot);
    };
    cards_ = new SlotCards(workbench, hover);
    layout_ = new LayoutCard(workbench, hover);
    QBoxLayout* column = stackInColumn();
    column->addWidget(settings_);
    column->addWidget(pipeline_);
    column->addWidget(split(Qt::Vertical, split(Qt::Horizontal, cards_, 48, source_, 52), 50, layout_, 50), 1);
}

void BatchesWorkspace::showFrame(const FramePointer& frame) {
    settings_->showFrame(frame);
    pipeline_->showFrame(frame);
    source_->showFrame(frame);
    cards_->showFrame(frame);
    layout_->showFrame(frame);
}

}  // namespace loaderscope::ui
