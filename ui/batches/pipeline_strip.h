#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

/// The stages that the batch went through, with the time in each, and the prefetch queue at the cursor.
class PipelineStrip final : public RunView {
public:
    using OpenStage = std::function<void(const std::string& stage)>;
    PipelineStrip(Workbench& workbench, OpenStage openLines);

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;

private:
    void paintStage(QPainter& painter, const QRectF& card, const StageTime& stage, std::int64_t slowestNs,
                    std::size_t samples);
    void paintQueue(QPainter& painter, const QRectF& card, const QueueDepth& queue);

    OpenStage openLines_;
};

}  // namespace loaderscope::ui
