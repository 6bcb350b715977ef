#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

class PageChoice;

/// A bar for each process and device, split by what the memory is for.
class AccountCard final : public RunView {
public:
    AccountCard(Workbench& workbench, const PageChoice& pages);
    /// For all of the bars.
    static int heightFor(const AccountView& account);

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;

private:
    void paintBar(QPainter& painter, const QRectF& track, const AccountPlace& place, double pixelsPerByte,
                  const AccountView& account);
};

}  // namespace loaderscope::ui
