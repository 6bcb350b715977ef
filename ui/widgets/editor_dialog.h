#pragma once

#include <QString>
#include <functional>

class QWidget;

namespace loaderscope::ui {

/// Empty if the command can be used.
QString problemWithEditor(const QString& command);

/// Offers the editors that are installed. `onChosen` gets only a command that has no problem.
void askForEditor(QWidget& window, const QString& command, const QString& problem,
                  std::function<void(const QString&)> onChosen);

}  // namespace loaderscope::ui
