#pragma once

#include "core/workbench/open_request.h"

#include <functional>

class QWidget;

namespace loaderscope::ui {

/// Lets the user overrule what opening guesses: the format, and how text or tokens are read.
void askHowToRead(QWidget& window, const OpenOptions& current, std::function<void(const OpenOptions&)> onChosen);

}  // namespace loaderscope::ui
