#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

/// The machine's real GPUs as they are now, whatever is open and wherever the cursor is.
class GpuCard final : public Canvas {
public:
    GpuCard();
    /// Null until the first reading.
    void showReadings(std::shared_ptr<const GpuReadings> readings);

protected:
    double paintBody(QPainter& painter, const QRectF& area) override;

private:
    double paintGpu(QPainter& painter, QRectF line, const GpuReading& gpu);

    std::shared_ptr<const GpuReadings> readings_;
};

}  // namespace loaderscope::ui
