#pragma once

#include "core/workbench/navigation/navigator.h"

class QMenu;

namespace loaderscope::ui {

int countOf(const Breakpoints& breakpoints);

/// `change` gets the breakpoints as the user has edited them.
void fillBreakpointMenu(QMenu& menu, const Breakpoints& current, const std::function<void(const Breakpoints&)>& change);

}  // namespace loaderscope::ui
