#include "ui/memory/lifetimes_card.h"

namespace loaderscope::ui {

LifetimesCard::LifetimesCard(Workbench& workbench) : RunView(workbench, "Lifetimes", Backdrop::Card) {
    setMinimumSize(200, 110);
}

void LifetimesCard::paintHeader(QPainter& painter, const QRectF& area) {
    if (!shownRun() || shownRun()->memory->lifetimes.boxes.empty()) return;
    const LifetimeChart& chart = shownRun()->memory->lifetimes;
    const QString scale = qs(formatDuration(chart.range.spanNs) + " across, " + formatBytes(chart.heightBytes));
    if (!drawTextIfItFits(painter, area, scale + " of addresses upwards", Face::Small, theme().muted, Qt::AlignRight)) {
        drawTextIfItFits(painter, area, scale + " high", Face::Small, theme().muted, Qt::AlignRight);
    }
}

double LifetimesCard::paintRun(QPainter& painter, const QRectF& area, const RunFrame& run) {
    const LifetimeChart& chart = run.memory->lifetimes;
    if (chart.boxes.empty()) {
        drawHint(painter, area, "No block lives here in the timeline's range. Zoom the timeline out to see more.");
        return 0;
    }
    const auto boxOf = [&](const LifetimeBox& life) {
        const double height = std::max(2.0, (life.top - life.bottom) * area.height() - 1);
        return QRectF(area.left() + life.left * area.width(),
                      std::max(area.top(), area.bottom() - life.bottom * area.height() - height),
                      std::max(2.0, (life.right - life.left) * area.width() - 1), height);
    };
    painter.setRenderHint(QPainter::Antialiasing, false);
    for (const LifetimeBox& life : chart.boxes) {
        painter.fillRect(boxOf(life), theme().category(life.site));
        addHotspot({boxOf(life), qs(formatBytes(life.bytes) + ", alive for " + formatDuration(life.livedNs)),
                    [this, block = life.block] { workbench().reveal(block); }});
    }
    painter.setRenderHint(QPainter::Antialiasing);
    for (const LifetimeBox& life : chart.boxes) {
        if (life.highlighted) strokeRounded(painter, boxOf(life), theme().text, 1, 1.5);
    }
    if (chart.cursor >= 0 && chart.cursor <= 1)
        drawCursorLine(painter, area.left() + chart.cursor * area.width(), area.top(), area.bottom());
    return 0;
}

}  // namespace loaderscope::ui
