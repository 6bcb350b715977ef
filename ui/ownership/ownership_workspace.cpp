#include "ui/ownership/ownership_workspace.h"

#include "ui/ownership/graph_card.h"
#include "ui/ownership/lives_card.h"
#include "ui/widgets/source_card.h"

#include <QBoxLayout>

namespace loaderscope::ui {

OwnershipWorkspace::OwnershipWorkspace(Workbench& workbench)
    : graph_(new GraphCard(workbench)), lives_(new LivesCard(workbench)), source_(new SourceCard(workbench)) {
    auto* lower = new Splitter("lives-source", Qt::Horizontal, lives_, source_, 0.52);
    stackInColumn()->addWidget(new Splitter("graph-lives", Qt::Vertical, graph_, lower, 0.29));
}

void OwnershipWorkspace::present(const ViewStatePointer& viewState) {
    for (RunView* view : {graph_, lives_, source_}) view->present(viewState);
    // One bar says nothing that the inspector does not.
    const RunViewState& run = *viewState->run;
    lives_->setHidden(run.hasOwners && run.ownership->lives.bars.size() < 2);
}

}  // namespace loaderscope::ui
