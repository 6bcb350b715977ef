#include "ui/memory/flame_card.h"

#include "core/base/units.h"
#include "ui/memory/no_blocks.h"
#include "ui/memory/space_choice.h"
#include "ui/theme/painting.h"
#include "ui/widgets/page_choice.h"

#include <algorithm>
#include <cmath>

namespace loaderscope::ui {

FlameCard::FlameCard(Workbench& workbench, const PageChoice& pages)
    : RunView(workbench, "Live bytes by call", Backdrop::Card), spaces_(new SpaceChoice(workbench)) {
    addHeaderWidget(spaces_);
    addHeaderWidget(pages.makeChips());
}

void FlameCard::present(const ViewStatePointer& viewState) {
    spaces_->showSpaces(*viewState->run->memory, width() > 1000 ? 5 : 3);
    RunView::present(viewState);
}

double FlameCard::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    constexpr double spaceBetween = 12;
    const auto rowsOf = [](const SpaceView& space) {
        return space.flames.empty() ? 0 : std::ranges::max(space.flames, {}, &FlameBox::depth).depth + 1;
    };
    double rows = 0;
    for (const SpaceView& space : run.memory->shown) rows += rowsOf(space);
    if (rows == 0) {
        drawHint(painter, area, whyNoBlocks(run, "No block is alive here at the cursor. Step to another moment."));
        return 0;
    }
    const double room = area.height() - spaceBetween * static_cast<double>(run.memory->shown.size() - 1);
    const double pitch = std::clamp(std::floor(room / rows), 19.0, 34.0);
    double top = area.top();
    for (const SpaceView& space : run.memory->shown) {
        if (space.flames.empty()) continue;
        const std::uint64_t totalBytes = space.flames.front().bytes;
        const double pixelsPerByte = area.width() / static_cast<double>(totalBytes);
        for (const FlameBox& flame : space.flames) {
            const QRectF box(area.left() + pixelsPerByte * static_cast<double>(flame.offsetBytes),
                             top + pitch * flame.depth,
                             std::max(1.0, pixelsPerByte * static_cast<double>(flame.bytes) - 1), pitch - 2);
            if (isShown(box)) paintBox(painter, box, flame, totalBytes);
        }
        top += pitch * rowsOf(space) + spaceBetween;
    }
    return top - spaceBetween - area.top();
}

void FlameCard::paintBox(QPainter& painter, const QRectF& box, const FlameBox& flame, std::uint64_t totalBytes) {
    // A box takes a site's colour only where all of it is that site's.
    const QColor fill = flame.isSite ? theme().category(flame.site) : flame.isUser ? theme().data : theme().track;
    const QColor ink = flame.isSite ? inkOn(fill) : theme().text;
    fillRounded(painter, box, fill, box.width() > 8 ? 3 : 0);
    if (flame.highlighted && flame.depth > 0) strokeRounded(painter, box, theme().text, 3, 1.5);
    const QString name = qs(flame.function + (flame.place.empty() ? "" : "  " + flame.place));
    const QString size = qs(formatBytes(flame.bytes));
    if (const QRectF room = box.adjusted(6, 0, -4, 0);
        room.width() > 24 && !drawTextIfItFits(painter, room, name + "  " + size, Face::MonoSmall, ink))
        drawText(painter, room, name, Face::MonoSmall, ink);
    addHotspot({box,
                name + ": " + size +
                    qs(" in " + formatCount(flame.blocks, "block") + ", " +
                       formatPercent(static_cast<double>(flame.bytes) / static_cast<double>(totalBytes)) +
                       ". Click for its largest block."),
                selecting(Selection::ofNode(flame.largestBlock))});
}

}  // namespace loaderscope::ui
