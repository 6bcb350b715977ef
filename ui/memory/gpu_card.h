#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

/// The machine's real GPUs as they are now. One that the open run used also has the run's figures at the cursor.
class GpuCard final : public Canvas {
public:
    GpuCard();
    void present(const ViewStatePointer& viewState);

protected:
    double paintBody(QPainter& painter, const QRectF& area) override;

private:
    double paintGpu(QPainter& painter, QRectF line, const GpuReading& gpu);

    std::shared_ptr<const GpuReadings> readings_;  ///< Null until the first reading.
    ViewStatePointer viewState_;
};

}  // namespace loaderscope::ui
