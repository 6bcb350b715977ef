#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

/// The headline figures of one memory space at the cursor.
class UsageTiles final : public RunView {
public:
    explicit UsageTiles(Workbench& workbench);

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;
};

}  // namespace loaderscope::ui
