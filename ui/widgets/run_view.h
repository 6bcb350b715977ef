#pragma once

#include "core/workbench/workbench.h"
#include "ui/widgets/canvas.h"

namespace loaderscope::ui {

/// Never null, and always with a run.
using ViewStatePointer = std::shared_ptr<const ViewState>;

/// A canvas that paints part of the newest view state, and sends what the user does to the workbench.
class RunView : public Canvas {
public:
    RunView(Workbench& workbench, const QString& name, Backdrop backdrop)
        : Canvas(name, backdrop), workbench_(workbench) {}

    virtual void present(const ViewStatePointer& viewState) {
        viewState_ = viewState;
        update();
    }

protected:
    virtual double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) = 0;

    Workbench& workbench() const { return workbench_; }
    /// Null before the first view state.
    const RunViewState* shownRun() const { return viewState_ ? &*viewState_->run : nullptr; }
    std::function<void()> selecting(Selection selection) const {
        return [this, selection = std::move(selection)] { workbench_.select(selection); };
    }

private:
    double paintBody(QPainter& painter, const QRectF& area) final {
        return viewState_ ? paintRun(painter, area, *viewState_->run) : 0;
    }

    Workbench& workbench_;
    ViewStatePointer viewState_;
};

}  // namespace loaderscope::ui
