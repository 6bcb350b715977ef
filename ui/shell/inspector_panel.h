#pragma once

#include "ui/widgets/content_cache.h"
#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

/// Everything known about the selection. For a sample that includes what it holds, before and after each transform.
class InspectorPanel final : public RunView {
public:
    InspectorPanel(Workbench& workbench, std::function<void(const std::string&)> openDataFile);
    void present(const ViewStatePointer& viewState) override;
    /// What it says, as plain text.
    QString text() const;
    /// In the user's editor: the chosen frame, or else the first line that it names.
    void openSource();

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;

private:
    // Each paints from the top of `rest`, and moves that top down past what it painted.
    void paintSection(QPainter& painter, QRectF& rest, const InspectionSection& section);
    void paintRow(QPainter& painter, QRectF& rest, const InspectionRow& row);
    void paintFrameRow(QPainter& painter, const QRectF& line, const InspectionRow& row, const SourcePlace& place);
    void paintStored(QPainter& painter, QRectF& rest, std::uint64_t sample);
    void paintStages(QPainter& painter, QRectF& rest, std::uint32_t epoch, std::uint64_t sample);

    std::function<void(const std::string&)> openDataFile_;
    ContentCache<SampleSummary> stored_;
    ContentCache<std::vector<SampleSummary>> stages_;
};

}  // namespace loaderscope::ui
