#include "ui/batches/batches_workspace.h"

#include "ui/batches/layout_card.h"
#include "ui/batches/ledger_card.h"
#include "ui/batches/pipeline_strip.h"
#include "ui/batches/settings_bar.h"
#include "ui/widgets/page_choice.h"
#include "ui/widgets/source_card.h"

#include <QBoxLayout>
#include <QStackedWidget>

namespace loaderscope::ui {

BatchesWorkspace::BatchesWorkspace(Workbench& workbench, const std::function<void()>& onViewChanged)
    : choice_(new PageChoice(this, {"Layout", "Ledger"}, 4, onViewChanged)), pages_(new QStackedWidget),
      settings_(new SettingsBar(workbench)), pipeline_(new PipelineStrip(workbench)),
      source_(new SourceCard(workbench)) {
    const SlotHover hover = [this](std::optional<std::uint32_t> slot) {
        cards_->setHovered(slot);
        layout_->setHovered(slot);
    };
    cards_ = new SlotCards(workbench, hover);
    layout_ = new LayoutCard(workbench, *choice_, hover);
    pages_->addWidget(layout_);
    pages_->addWidget(new LedgerCard(workbench, *choice_));
    QBoxLayout* column = stackInColumn();
    column->addWidget(settings_);
    column->addWidget(pipeline_);
    column->addWidget(split(Qt::Vertical, split(Qt::Horizontal, cards_, 48, source_, 52), 50, pages_, 50), 1);
}

void BatchesWorkspace::showFrame(const FramePointer& frame) {
    settings_->showFrame(frame);
    pipeline_->showFrame(frame);
    source_->showFrame(frame);
    cards_->showFrame(frame);
    pages_->setCurrentIndex(static_cast<int>(frame->run->batchPage));
    static_cast<RunView*>(pages_->currentWidget())->showFrame(frame);
}

}  // namespace loaderscope::ui
