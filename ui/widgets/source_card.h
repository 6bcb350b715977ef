#pragma once

#include "ui/widgets/run_view.h"

#include <QStringList>

namespace loaderscope::ui {

/// The program that made the trace, at the line of the selection or of the cursor's event. It hides
/// itself where the trace keeps no source.
class SourceCard final : public RunView {
public:
    explicit SourceCard(Workbench& workbench);
    void showFrame(const FramePointer& frame) override;

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunFrame& run) override;
    void paintHeader(QPainter& painter, const QRectF& area) override;

private:
    std::shared_ptr<const std::string> source_;
    QStringList lines_;
    std::uint32_t revealedLine_ = 0;
};

}  // namespace loaderscope::ui
