#include "ui/data/data_workspace.h"

#include <QMenu>

namespace loaderscope::ui {

DataWorkspace::DataWorkspace(Workbench& workbench) : workbench_(workbench) {}

void DataWorkspace::showFrame(const FramePointer&) {}

void DataWorkspace::addTo(QMenu& menu) {
    menu.addAction("Check the dataset", QKeySequence("Ctrl+K"), this, [this] { workbench_.checkDataset(); });
}

}  // namespace loaderscope::ui
