#pragma once

#include "ui/widgets/run_view.h"

class QMenu;

namespace loaderscope::ui {

class Chip;

/// Play, pause, step, go to a batch, and breakpoints: as buttons, and as the Run menu with its keys.
class Transport final : public QWidget {
public:
    /// `onUnitChanged` is called when unit() has a new answer.
    Transport(Workbench& workbench, QMenu& runMenu, std::function<void()> onUnitChanged);
    void present(const ViewStatePointer& viewState);
    StepUnit unit() const { return unit_; }

private:
    void addStepping(QMenu& runMenu);
    QMenu* makeUnitMenu(QMenu& runMenu);
    void listLoaders();
    QMenu* makeGoToMenu(QMenu& runMenu);
    QMenu* makeBreakpointMenu(QMenu& runMenu);
    Chip* addMenuChip(const QString& name, QMenu* menu);

    Workbench& workbench_;
    std::function<void()> onUnitChanged_;
    StepUnit unit_ = StepUnit::Batch;
    TransportView shown_;
    Breakpoints breakpoints_;
    std::vector<QAction*> backwards_;
    std::vector<QAction*> forwards_;
    QAction* play_ = nullptr;
    QMenu* unitMenu_ = nullptr;
    QObject* loaderEntries_ = nullptr;  ///< Owns the menu's choice of loaders.
    Chip* playChip_ = nullptr;
    Chip* unitChip_ = nullptr;
    Chip* positionChip_ = nullptr;
    Chip* breakChip_ = nullptr;
};

}  // namespace loaderscope::ui
