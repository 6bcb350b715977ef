#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

class Chip;

/// What is open, the transport, and the device.
class TopBar final : public QWidget {
public:
    /// `switchVersion` swaps an example's faulty and fixed versions.
    TopBar(QWidget* transport, QAction& switchVersion);
    void present(const ViewStatePointer& viewState);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QWidget* transport_;
    Chip* version_;
    QString title_;
    QString subtitle_;
    QString device_;
};

}  // namespace loaderscope::ui
