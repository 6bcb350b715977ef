#pragma once

#include "ui/batches/slot_cards.h"

namespace loaderscope::ui {

class PageChoice;

/// Each field's buffers to scale, with every sample's bytes, its padding, and the spare capacity.
class LayoutCard final : public RunView {
public:
    LayoutCard(Workbench& workbench, const PageChoice& pages, SlotHover onHover);

    void setHovered(std::optional<std::uint32_t> slot);

protected:
    double paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) override;
    void paintHeader(QPainter& painter, const QRectF& area) override;
    void endHover() override { onHover_(std::nullopt); }

private:
    void paintBuffers(QPainter& painter, const QRectF& bar, const FieldDetail& field, const RunViewState& run,
                      bool withOffsets);
    void paintSlot(QPainter& painter, const QRectF& box, const FieldDetail& field, std::uint32_t slot,
                   const RunViewState& run);

    SlotHover onHover_;
    std::optional<std::uint32_t> hovered_;
};

}  // namespace loaderscope::ui
