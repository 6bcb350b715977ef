#include "ui/ownership/lives_card.h"

#include <cmath>

namespace loaderscope::ui {

LivesCard::LivesCard(Workbench& workbench) : RunView(workbench, "Lifetimes around the selection", Backdrop::Card) {
    setMinimumSize(300, 96);
}

void LivesCard::paintHeader(QPainter& painter, const QRectF& area) {
    const double used = drawLegend(painter, area,
                                   {{"object", theme().data},
                                    {"buffer", theme().category(1)},
                                    {"dangling", theme().fault, LegendEntry::Swatch::Hatched}});
    drawTextIfItFits(painter, area.adjusted(0, 0, -used - gutter, 0), "in order of events, not to scale", Face::Small,
                     theme().muted);
}

double LivesCard::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    const NeighbourLives& lives = run.ownership->lives;
    if (lives.bars.empty()) {
        drawHint(painter, area, "Select a node to see when it and its holders began and ended.");
        return 0;
    }
    const auto rows = static_cast<double>(lives.bars.size() + (lives.leftOut > 0 ? 1 : 0));
    const double pitch = std::clamp(std::floor(area.height() / rows), 21.0, 34.0);
    const double labelWidth = std::min(190.0, area.width() * 0.32);
    QRectF line(area.topLeft(), QSizeF(area.width(), std::min(22.0, pitch - 3)));
    for (const LifeBar& life : lives.bars) {
        drawText(painter, {line.topLeft(), QSizeF(labelWidth - 10, line.height())}, qs(life.name), Face::Small,
                 life.node == run.selection.node ? theme().accent : theme().text, Qt::AlignLeft, Qt::ElideMiddle);
        paintLife(painter, line.adjusted(labelWidth, 0, 0, 0), life);
        addHotspot({line, qs(life.name + (life.note.empty() ? "" : ": " + life.note)),
                    [this, node = life.node] { workbench().reveal(node); }});
        line.translate(0, pitch);
    }
    if (lives.leftOut > 0)
        drawText(painter, line, qs("and " + formatCount(lives.leftOut) + " more"), Face::Small, theme().muted);
    drawCursorLine(painter, area.left() + labelWidth + lives.cursor * (area.width() - labelWidth), area.top(),
                   area.top() + rows * pitch - 3);
    return rows * pitch - 3;
}

void LivesCard::paintLife(QPainter& painter, const QRectF& track, const LifeBar& life) {
    const auto xOf = [&](double position) { return track.left() + position * track.width(); };
    const auto span = [&](double from, double to) {
        return QRectF(xOf(from), track.top(), std::max(3.0, xOf(to) - xOf(from)), track.height());
    };
    const QColor colour = life.isBlock ? theme().category(1) : theme().data;
    const QRectF sound = span(life.start, life.danglesFrom.value_or(life.end));
    fillRounded(painter, sound, colour, 3);
    if (life.danglesFrom) {
        fillHatched(painter, span(*life.danglesFrom, life.end), withAlpha(theme().fault, 0.6));
        strokeRounded(painter, span(*life.danglesFrom, life.end), theme().fault, 3);
    }
    if (!drawTextIfItFits(painter, sound.adjusted(7, 0, -4, 0), qs(life.note), Face::Small, inkOn(colour))) {
        drawTextIfItFits(painter, {track.topLeft(), QPointF(sound.left() - 6, track.bottom())}, qs(life.note),
                         Face::Small, theme().muted, Qt::AlignRight);
    }
    painter.setPen(QPen(theme().fault, 2.5, Qt::SolidLine, Qt::RoundCap));
    for (const double misuse : life.misuses) {
        const QPointF centre(xOf(misuse), track.center().y());
        painter.drawLine(centre + QPointF(-5, -5), centre + QPointF(5, 5));
        painter.drawLine(centre + QPointF(-5, 5), centre + QPointF(5, -5));
    }
}

}  // namespace loaderscope::ui
