#pragma once

#include "core/workbench/workbench.h"

#include <QTimer>
#include <QWidget>

class QLabel;
class QProgressBar;

namespace loaderscope::ui {

class Chip;

/// A strip across the window for an error, a long job or a notice. It is hidden while there is nothing to say.
class Banner final : public QWidget {
public:
    explicit Banner(Workbench& workbench);
    void present(const std::shared_ptr<const ViewState>& viewState);
    /// Cancels the job, or puts the message away.
    void dismiss();

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    enum class Kind { Job, Error, Notice };
    void refresh();
    void askToReadDifferently();

    Workbench& workbench_;
    QLabel* label_;
    QProgressBar* bar_;
    Chip* readDifferently_;
    Chip* button_;
    QTimer patience_;  ///< Runs while a job is too young to be worth showing.
    std::shared_ptr<const ViewState> viewState_;
    Kind kind_ = Kind::Notice;
    QString dismissed_;
};

}  // namespace loaderscope::ui
