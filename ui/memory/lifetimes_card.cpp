#include "ui/memory/lifetimes_card.h"

#include "core/views/naming.h"
#include "ui/memory/no_blocks.h"
#include "ui/memory/role_colours.h"
#include "ui/memory/space_choice.h"
#include "ui/widgets/page_choice.h"

#include <QWheelEvent>
#include <cmath>

namespace loaderscope::ui {
namespace {

constexpr double spaceLabelWidth = 94;

}  // namespace

LifetimesCard::LifetimesCard(Workbench& workbench, const PageChoice* pages)
    : RunView(workbench, pages ? "Lives of blocks" : "Lifetimes", Backdrop::Card) {
    setMinimumSize(200, 110);
    if (!pages) return;
    addHeaderWidget(spaces_ = new SpaceChoice(workbench));
    addHeaderWidget(pages->makeChips());
}

void LifetimesCard::present(const ViewStatePointer& viewState) {
    if (spaces_) spaces_->showSpaces(*viewState->run->memory, width() > 1000 ? 5 : 3);
    RunView::present(viewState);
}

void LifetimesCard::wheelEvent(QWheelEvent* event) {
    constexpr double mostStretch = 8;
    const QRectF plot = bodyRect().adjusted(spaceLabelWidth, 0, 0, 0);
    const double factor = std::pow(1.3, event->angleDelta().y() / 120.0);
    if (event->position().x() < plot.left()) {
        RunView::wheelEvent(event);
    } else if (event->modifiers() & Qt::ControlModifier) {
        stretch_ = std::clamp(stretch_ * factor, 1.0, mostStretch);
        update();
    } else if (event->modifiers() & Qt::ShiftModifier || event->angleDelta().x() != 0) {
        workbench().panTimeline((event->angleDelta().x() + event->angleDelta().y()) / -1200.0);
    } else {
        workbench().zoomTimeline(factor, (event->position().x() - plot.left()) / plot.width());
    }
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
        drawHint(
            painter, area,
            run.fillingIn
                ? "Reading the blocks around the cursor…"
                : whyNoBlocks(run, "No block lives here in the timeline's range. Zoom the timeline out to see more."));
        return 0;
    }
    std::set<MemoryRole> roles;
    for (const SpaceView& space : run.memory->shown) {
        for (const LifetimeBox& life : space.lifetimes.boxes) {
            if (life.role) roles.insert(*life.role);
        }
    }
    const double legendHeight = spaces_ ? 22 : 0;
    if (spaces_) {
        const QRectF line(area.topLeft(), QSizeF(area.width(), 16));
        drawRoleLegend(painter, line, roles);
        if (roles.size() * 100 + 330 < static_cast<std::size_t>(area.width()))
            drawText(painter, line, "The wheel zooms, with Ctrl upwards; with Shift it pans", Face::Small,
                     theme().muted, Qt::AlignRight);
    }
    QRectF band(area.left() + spaceLabelWidth, area.top() + legendHeight, area.width() - spaceLabelWidth,
                stretch_ * (area.height() - legendHeight + 8) / bands - 8);
    for (const auto& [map, chart, flames] : run.memory->shown) {
        if (chart.boxes.empty()) continue;
        const QRectF label(area.left(), band.top(), spaceLabelWidth - 4, 16);
        drawText(painter, label, qs(map.space.name), Face::Small, theme().text);
        if (band.height() >= 30)
            drawText(painter, label.translated(0, 16), qs(formatBytes(chart.heightBytes)), Face::MonoSmall,
                     theme().muted);
        paintChart(painter, band, chart);
        band.translate(0, band.height() + 8);
    }
    return stretch_ > 1 ? band.top() - 8 - area.top() : 0;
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
        painter.fillRect(boxOf(life), colourOf(life.role, life.site));
        addHotspot({boxOf(life),
                    qs(formatBytes(life.bytes) + (life.role ? " of " + std::string(nameOf(*life.role)) : "") +
                       ", alive for " + spanName(life.livedNs, shownRun()->timeline.hasClock)),
                    [this, block = life.block] { workbench().reveal(block); }});
    }
    painter.setRenderHint(QPainter::Antialiasing);
    for (const LifetimeBox& life : chart.boxes) {
        if (life.highlighted) strokeRounded(painter, boxOf(life), theme().text, 1, 1.5);
    }
    for (std::size_t index = 0; index < chart.processes.size(); ++index) {
        const auto& [bottom, name] = chart.processes[index];
        const double height =
            ((index + 1 < chart.processes.size() ? chart.processes[index + 1].first : 1) - bottom) * area.height();
        const double y = area.bottom() - bottom * area.height();
        if (index > 0) painter.fillRect(QRectF(area.left(), y, area.width(), 1), theme().border);
        if (height < 14) continue;
        const QRectF label(area.left() + 2, y - 15, textWidth(qs(name), Face::Small) + 8, 14);
        fillRounded(painter, label, withAlpha(theme().panel, 0.85), 3);
        drawText(painter, label, qs(name), Face::Small, theme().muted, Qt::AlignHCenter);
    }
    if (chart.cursor >= 0 && chart.cursor <= 1)
        drawCursorLine(painter, area.left() + chart.cursor * area.width(), area.top(), area.bottom());
}

}  // namespace loaderscope::ui
