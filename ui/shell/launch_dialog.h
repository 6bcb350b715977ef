#pragma once

#include "core/workbench/program/program_launch.h"
#include "ui/shell/preferences.h"

#include <functional>

class QWidget;

namespace loaderscope::ui {

LaunchRequest requestFor(const LaunchForm& form);

/// Opens "Record a program". `onChosen` gets a form that checkLaunch() accepts.
void askForProgram(QWidget& window, const LaunchForm& last, std::function<void(const LaunchForm&)> onChosen);

}  // namespace loaderscope::ui
