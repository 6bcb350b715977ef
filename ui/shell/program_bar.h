#pragma once

#include "ui/widgets/run_view.h"

#include <QPointer>

class QMenu;
class QMessageBox;

namespace loaderscope::ui {

class Chip;
class FaultNote;
class TextLine;

/// How a running program stands, its last line of output, and the way to end it. It is hidden for anything else.
class ProgramBar final : public QWidget {
public:
    ProgramBar(Workbench& workbench, QMenu& runMenu, std::function<void()> showOutput);
    void present(const ViewStatePointer& viewState);
    /// Asks what is to become of the program that the window holds. Calls `leave` once it has ended or may run on.
    void askBeforeLeaving(const std::function<void()>& leave);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    void confirmEnd();
    void requestEnd();
    void endAndThen(const std::function<void()>& leave);

    Workbench& workbench_;
    ProgramStatus status_;
    std::optional<std::uint64_t> sessionAskedToEnd_;
    std::uint64_t session_ = 0;
    QPointer<QMessageBox> waitForEnd_;
    std::function<void()> afterEnd_;
    QAction* end_;
    QWidget* state_;
    TextLine* lastLine_;
    Chip* outputChip_;
    Chip* endChip_;
    FaultNote* warning_;
};

}  // namespace loaderscope::ui
