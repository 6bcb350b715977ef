#pragma once

#include "core/workbench/dataset/sample_contents.h"
#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

/// The survey's histograms side by side, with the filter's matches and the sample on show marked in them.
class HistogramView final : public RunView {
public:
    /// `onBar` gets the filter of a bar that was clicked.
    HistogramView(Workbench& workbench, std::function<void(const QString&)> onBar);

    void markSample(std::shared_ptr<const SampleContents> contents);

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;
    void endHover() override;

private:
    void paintHistogram(QPainter& painter, const QRectF& area, const Histogram& histogram, bool filtered);

    std::function<void(const QString&)> onBar_;
    std::shared_ptr<const SampleContents> marked_;
    std::string pointedFilter_;
};

}  // namespace loaderscope::ui
