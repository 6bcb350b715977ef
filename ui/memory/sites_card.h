#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

/// Live bytes by the line that allocated them. It is also the legend of the map and the lifetimes.
class SitesCard final : public RunView {
public:
    explicit SitesCard(Workbench& workbench);

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;
};

}  // namespace loaderscope::ui
