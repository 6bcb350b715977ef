#pragma once

#include "ui/widgets/content_cache.h"
#include "ui/widgets/run_view.h"

namespace loaderscope::ui {

class BoxFormatChip;

using SlotHover = std::function<void(std::optional<std::uint32_t>)>;

/// A card for each sample of the batch, as the model gets it: its picture inside its padding, or its values.
class SlotCards final : public RunView {
public:
    SlotCards(Workbench& workbench, SlotHover onHover);

    void present(const ViewStatePointer& viewState) override;
    void setHovered(std::optional<std::uint32_t> slot);

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;
    void paintHeader(QPainter& painter, const QRectF& area) override;
    void endHover() override { onHover_(std::nullopt); }

private:
    void paintSlot(QPainter& painter, const QRectF& card, const RunViewState& run, std::uint32_t slot, int side);
    void paintUnmarkedSlot(QPainter& painter, const QRectF& card, const BatchPreview::Card& values, std::size_t slot);
    void paintFailure(QPainter& painter, const QRectF& card, const event::SampleFailed& failure);

    SlotHover onHover_;
    BoxFormatChip* boxFormat_;
    ContentCache<SampleSummary> summaries_;
    std::optional<std::uint32_t> hovered_;
    std::optional<std::uint32_t> revealed_;
};

}  // namespace loaderscope::ui
