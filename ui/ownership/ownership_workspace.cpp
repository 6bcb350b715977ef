#include "ui/ownership/ownership_workspace.h"

#include "ui/ownership/graph_card.h"
#include "ui/ownership/lives_card.h"
#include "ui/widgets/source_card.h"

#include <QBoxLayout>

namespace loaderscope::ui {

OwnershipWorkspace::OwnershipWorkspace(Workbench& workbench)
    : graph_(new GraphCard(workbench)), lives_(new LivesCard(workbench)), source_(new SourceCard(workbench)) {
    stackInColumn()->addWidget(split(Qt::Vertical, graph_, 71, split(Qt::Horizontal, lives_, 48, source_, 52), 29));
}

void OwnershipWorkspace::present(const ViewStatePointer& viewState) {

    for (RunView* view : {graph_, lives_, source_}) view->present(viewState);
}

}  // namespace loaderscope::ui
