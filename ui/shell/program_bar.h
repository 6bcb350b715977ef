#pragma once

#include "ui/widgets/run_view.h"

class QMenu;

namespace loaderscope::ui {

class Chip;
class FaultNote;
class TextLine;

/// How a running program stands, its last line of output, and the way to end it. It is hidden for anything else.
class ProgramBar final : public QWidget {
public:
    ProgramBar(Workbench& workbench, QMenu& runMenu, std::function<void()> showOutput);
    void showFrame(const FramePointer& frame);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void confirmEnd();

    Workbench& workbench_;
    ProgramStatus status_;
    std::optional<std::uint64_t> sessionAskedToEnd_;
    std::uint64_t session_ = 0;
    QAction* end_;
    QWidget* state_;
    TextLine* lastLine_;
    Chip* outputChip_;
    Chip* endChip_;
    FaultNote* warning_;
};

}  // namespace loaderscope::ui
