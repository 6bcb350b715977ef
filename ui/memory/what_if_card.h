#pragma once

#include "ui/widgets/run_view.h"

#include <functional>

class QMenu;

namespace loaderscope::ui {

class Chip;
class PageChoice;

/// The run's requests for GPU memory, replayed under other settings and another capacity, one beneath the other.
class WhatIfCard final : public RunView {
public:
    WhatIfCard(Workbench& workbench, const PageChoice& pages);

    void present(const ViewStatePointer& viewState) override;

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;

private:
    Chip* addMenuChip(const QString& name, std::function<void(QMenu&)> fill);
    void fillCapacityMenu(QMenu& menu);
    void fillSettingsMenu(QMenu& menu);
    /// Starts from the settings asked about, or else the run's own.
    AllocatorSettings shownSettings() const;
    void change(const std::function<void(AllocatorSettings&)>& edit);
    /// Returns the top of what follows.
    double paintComparison(QPainter& painter, QRectF line, const AllocatorComparison& comparison,
                           const std::vector<std::string>& results);
    void paintOutcome(QPainter& painter, const QRectF& row, const QString& label, const AllocatorOutcome& outcome,
                      const std::string& result, std::function<void()> activate);

    Chip* capacity_;
    Chip* settings_;
    WhatIfView shown_;
};

}  // namespace loaderscope::ui
