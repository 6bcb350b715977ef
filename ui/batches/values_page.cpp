#include "ui/batches/values_page.h"

#include "ui/batches/tensors_card.h"
#include "ui/data/sample_viewer.h"
#include "ui/widgets/page_choice.h"

#include <QBoxLayout>
#include <QEvent>

namespace loaderscope::ui {

ValuesPage::ValuesPage(Workbench& workbench, const PageChoice& pages, std::function<void(bool)> onEnlarged)
    : tensors_(new TensorsCard(workbench, [this](const std::string& field) { viewer_->chooseField(field); })),
      viewer_(new SampleViewer(workbench, std::move(onEnlarged))), chips_(pages.makeChips()),
      menuChip_(pages.makeMenuChip("Values")) {
    tensors_->addHeaderWidget(chips_);
    tensors_->addHeaderWidget(menuChip_);
    tensors_->installEventFilter(this);
    viewer_->setAccessibleName("Values viewer");
    viewer_->onFieldShown = [this](const std::string& field) { tensors_->setChosen(field); };
    viewer_->reset();
    QBoxLayout* column = stackInColumn();
    column->setContentsMargins(0, 0, 0, 0);
    column->addWidget(new Splitter("values-tensors", Qt::Horizontal, viewer_, tensors_, 0.46));
}

bool ValuesPage::eventFilter(QObject*, QEvent* event) {
    if (event->type() == QEvent::Resize) fitChips();
    return false;
}

void ValuesPage::fitChips() {
    const bool hasRoom = chips_->sizeHint().width() + 2 * gutter <= tensors_->width();
    chips_->setVisible(hasRoom);
    menuChip_->setVisible(!hasRoom);
}

void ValuesPage::hideEvent(QHideEvent*) {
    viewer_->setEnlarged(false);
}

void ValuesPage::present(const ViewStatePointer& viewState) {
    const RunViewState& run = *viewState->run;
    tensors_->present(viewState);
    fitChips();
    const std::pair wanted(run.values, std::size_t{run.shownSlot()});
    viewer_->setVisible(run.values != nullptr);
    if (std::exchange(shown_, wanted) == wanted || !run.values) return;
    viewer_->showValues(QString(run.values->values->isWhole() ? "SLOT %1" : "SLOT %1, PREVIEW").arg(wanted.second),
                        [wanted] { return wanted.first->contentsOf(wanted.second); });
}

}  // namespace loaderscope::ui
