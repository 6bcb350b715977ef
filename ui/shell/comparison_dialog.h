#pragma once

#include "core/workbench/view_state.h"

#include <memory>

class QWidget;

namespace loaderscope::ui {

/// Opens a window of its own, so that the run can be looked at beside it.
void showComparison(QWidget& window, const RunComparison& comparison);

}  // namespace loaderscope::ui
