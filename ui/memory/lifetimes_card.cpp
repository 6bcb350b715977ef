#include "ui/memory/lifetimes_card.h"

#include "core/views/naming.h"

namespace loaderscope::ui {

LifetimesCard::LifetimesCard(Workbench& workbench) : RunView(workbench, "Lifetimes", Backdrop::Card) {
    setMinimumSize(200, 110);
}

void LifetimesCard::paintHeader(QPainter& painter, const QRectF& area) {
    if (!shownRun() || !shownRun()->memory) return;
    const std::int64_t spanNs = shownRun()->memory->shown.front().lifetimes.range.spanNs;
    const bool isPart = spanNs > 1 && spanNs < shownRun()->timeline.range.spanNs;
    const QString across =
        qs(spanName(isPart ? spanNs : shownRun()->timeline.range.spanNs, shownRun()->timeline.hasClock)) +
        (isPart ? " around the cursor" : " across") + ", addresses upwards";
    drawTextIfItFits(painter, area, across, Face::Small, theme().muted, Qt::AlignRight);
}

double LifetimesCard::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    const auto bands = static_cast<double>(std::ranges::count(
        run.memory->shown, false, [](const SpaceView& space) { return space.lifetimes.boxes.empty(); }));
    if (bands == 0) {
        drawHint(painter, area,
                 run.fillingIn ? "Reading the blocks around the cursor…"
                               : "No block lives here in the timeline's range. Zoom the timeline out to see more.");
        return 0;
    }
    constexpr double labelWidth = 94;
    QRectF band(area.left() + labelWidth, area.top(), area.width() - labelWidth, (area.height() + 8) / bands - 8);
    for (const auto& [map, chart, flames] : run.memory->shown) {
        if (chart.boxes.empty()) continue;
        const QRectF label(area.left(), band.top(), labelWidth - 4, 16);
        drawText(painter, label, qs(map.space.name), Face::Small, theme().text);
        if (band.height() >= 30)
            drawText(painter, label.translated(0, 16), qs(formatBytes(chart.heightBytes)), Face::MonoSmall,
                     theme().muted);
        paintChart(painter, band, chart);
        band.translate(0, band.height() + 8);
    }
    return 0;
}

void LifetimesCard::paintChart(QPainter& painter, const QRectF& area, const LifetimeChart& chart) {
    painter.fillRect(area, withAlpha(theme().track, 0.5));
    const auto boxOf = [&](const LifetimeBox& life) {
        const double height = std::max(2.0, (life.top - life.bottom) * area.height() - 1);
        return QRectF(area.left() + life.left * area.width(),
                      std::max(area.top(), area.bottom() - life.bottom * area.height() - height),
                      std::max(2.0, (life.right - life.left) * area.width() - 1), height);
    };
    painter.setRenderHint(QPainter::Antialiasing, false);
    for (const LifetimeBox& life : chart.boxes) {
        painter.fillRect(boxOf(life), theme().category(life.site));
        addHotspot(
            {boxOf(life),
             qs(formatBytes(life.bytes) + ", alive for " + spanName(life.livedNs, shownRun()->timeline.hasClock)),
             [this, block = life.block] { workbench().reveal(block); }});
    }
    painter.setRenderHint(QPainter::Antialiasing);
    for (const LifetimeBox& life : chart.boxes) {
        if (life.highlighted) strokeRounded(painter, boxOf(life), theme().text, 1, 1.5);
    }
    if (chart.cursor >= 0 && chart.cursor <= 1)
        drawCursorLine(painter, area.left() + chart.cursor * area.width(), area.top(), area.bottom());
}

}  // namespace loaderscope::ui
