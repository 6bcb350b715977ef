#pragma once

#include "core/workbench/workbench.h"
#include "ui/widgets/canvas.h"

namespace loaderscope::ui {

/// Never null, and always with a run.
using FramePointer = std::shared_ptr<const Frame>;

/// A canvas that paints part of the newest frame, and sends what the user does to the workbench.
class RunView : public Canvas {
public:
    RunView(Workbench& workbench, const QString& name, Backdrop backdrop)
        : Canvas(name, backdrop), workbench_(workbench) {}

    virtual void showFrame(const FramePointer& frame) {
        frame_ = frame;
        update();
    }

protected:
    virtual double paintRun(QPainter& painter, const QRectF& area, const RunFrame& run) = 0;

    Workbench& workbench() const { return workbench_; }
    /// Null before the first frame.
    const RunFrame* shownRun() const { return frame_ ? &*frame_->run : nullptr; }
    const Frame& shownFrame() const { return *frame_; }
    std::function<void()> selecting(Selection selection) const {
        return [this, selection = std::move(selection)] { workbench_.select(selection); };
    }

private:
    double paintBody(QPainter& painter, const QRectF& area) final {
        return frame_ ? paintRun(painter, area, *frame_->run) : 0;
    }

    Workbench& workbench_;
    FramePointer frame_;
};

}  // namespace loaderscope::ui
