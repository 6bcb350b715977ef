#include "ui/batches/pipeline_strip.h"

namespace loaderscope::ui {
namespace {

/// Puts the value beside the name, or under it on a narrow card, and returns the place for a meter.
QRectF paintStageLabels(QPainter& painter, const QRectF& card, const QString& name, const QString& value) {
    fillRounded(painter, card, theme().panel, cardRadius);
    const double inset = card.width() < 150 ? 9 : 14;
    const QRectF line(card.left() + inset, card.top() + 9, card.width() - 2 * inset, 20);
    const bool stacked =
        card.width() < 160 || textWidth(name, Face::Strong) + textWidth(value, Face::Mono) + 8 > line.width();
    // Transforms' names often differ only at their ends.
    const QString shown = QFontMetricsF(fontOf(Face::Strong)).elidedText(name, Qt::ElideMiddle, line.width());
    drawText(painter, line.translated(0, stacked ? -5 : 0), shown, Face::Strong, theme().text);
    drawText(painter, line.translated(0, stacked ? 12 : 0), value, stacked ? Face::MonoSmall : Face::Mono,
             theme().muted, stacked ? Qt::AlignLeft : Qt::AlignRight);
    return {line.left(), card.bottom() - (stacked ? 13 : 19), line.width(), stacked ? 5.0 : 7.0};
}

}  // namespace

PipelineStrip::PipelineStrip(Workbench& workbench, OpenStage openLines)
    : RunView(workbench, "Pipeline", Backdrop::Bare), openLines_(std::move(openLines)) {
    setFixedHeight(56);
    setFocusPolicy(Qt::NoFocus);
}

double PipelineStrip::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    if (!run.batch || run.batch->stages.empty()) {
        fillRounded(painter, area, theme().panel, cardRadius);
        drawHint(painter, area,
                 run.batch ? "Not measured: this run did not time its stages."
                           : "Stage times appear with the first batch.");
        return 0;
    }
    const std::vector<StageTime>& stages = run.batch->stages;
    const std::int64_t slowestNs = std::ranges::max(stages, {}, &StageTime::totalNs).totalNs;
    const bool queued = run.batches.queue.limit > 0;
    const auto cards = static_cast<double>(stages.size() + (queued ? 1 : 0));
    const double gap = area.width() / cards < 150 ? 14 : 22;
    QRectF card(area.topLeft(), QSizeF((area.width() + gap) / cards - gap, area.height()));
    const auto advance = [&] {
        const QPointF tip(card.right() + gap / 2 + 2, card.center().y());
        painter.setPen(QPen(theme().muted, 1.4));
        painter.drawPolyline(QPolygonF({tip + QPointF(-4, -5), tip, tip + QPointF(-4, 5)}));
        card.translate(card.width() + gap, 0);
    };
    const auto afterQueue = std::ranges::find(stages, true, &StageTime::afterQueue);
    for (auto stage = stages.begin();; ++stage) {
        if (queued && stage == afterQueue) {
            paintQueue(painter, card.toRect(), run.batches.queue);
            advance();
        }
        if (stage == stages.end()) return 0;
        paintStage(painter, card.toRect(), *stage, slowestNs, run.batch->slots.size());
        advance();
    }
}

void PipelineStrip::paintStage(QPainter& painter, const QRectF& card, const StageTime& stage, std::int64_t slowestNs,
                               std::size_t samples) {
    const QColor colour = theme().category(stage.number);
    drawMeter(painter, paintStageLabels(painter, card, qs(stage.name), qs(formatDuration(stage.totalNs))),
              static_cast<double>(stage.totalNs) / static_cast<double>(slowestNs), colour);
    std::string tip = stage.name + ": " + formatDuration(stage.totalNs) + " for this batch";
    if (stage.perSample && samples > 0)
        tip += ", " + formatDuration(stage.totalNs / static_cast<std::int64_t>(samples)) + " a sample";
    if (stage.totalNs == slowestNs) {
        strokeRounded(painter, card, colour, cardRadius);
        tip += ". This is the slowest stage";
    }
    if (!shownRun()->isOfPython || !stage.hasLines) return addHotspot({card, qs(tip + ".")});
    addHotspot({card, qs(tip + ". Click for its lines."), [this, name = stage.name] { openLines_(name); }});
}

void PipelineStrip::paintQueue(QPainter& painter, const QRectF& card, const QueueDepth& queue) {
    // What a trainer has read ahead waits beyond the loader's own queue.
    const QString depth = queue.ready > queue.limit ? QString("%1 ready").arg(queue.ready)
                                                    : QString("%1 of %2").arg(queue.ready).arg(queue.limit);
    const QRectF meter = paintStageLabels(painter, card, "Queue", depth);
    const double pitch = (meter.width() + 3) / queue.limit;
    if (pitch < 6) drawMeter(painter, meter, static_cast<double>(queue.ready) / queue.limit, theme().accent);
    for (std::uint32_t place = 0; pitch >= 6 && place < queue.limit; ++place) {
        const QRectF cell(meter.left() + place * pitch, meter.top(), pitch - 3, meter.height());
        fillRounded(painter, cell, place < queue.ready ? theme().accent : theme().track, 2);
        if (place >= queue.ready && place < queue.ready + queue.loading)
            strokeRounded(painter, cell, theme().accent, 2);
    }
    addHotspot({card, QString("At the cursor: %1 ready and %2 loading, of at most %3 batches")
                          .arg(queue.ready)
                          .arg(queue.loading)
                          .arg(queue.limit)});
}

}  // namespace loaderscope::ui
