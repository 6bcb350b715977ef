#pragma once

#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

/// The source at the line of the chosen frame, the selection or the cursor's event. It hides itself where there is
/// none. A double click opens a line in the user's editor.
class SourceCard final : public RunView {
public:
    explicit SourceCard(Workbench& workbench);
    void present(const ViewStatePointer& viewState) override;

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;
    void paintHeader(QPainter& painter, const QRectF& area) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    static constexpr double pitch = 17;

    void openAt(std::uint32_t line);
    double paintNote(QPainter& painter, const QRectF& area);

    std::shared_ptr<const SourceListing> source_;
    double noteHeight_ = 0;  ///< Of the words above the lines, as last painted.
    std::uint32_t revealedLine_ = 0;
};

}  // namespace loaderscope::ui
