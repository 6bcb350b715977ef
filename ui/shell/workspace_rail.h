#pragma once

#include "ui/theme/icons.h"

#include <QWidget>

namespace loaderscope::ui {

/// A button for each workspace, down the window's left edge.
class WorkspaceRail final : public QWidget {
public:
    WorkspaceRail();
    /// The button is lit while the action is checked.
    void addButton(QAction& action, Glyph glyph);

protected:
    void paintEvent(QPaintEvent* event) override;
};

}  // namespace loaderscope::ui
