#include "ui/timeline/timeline_panel.h"

#include "ui/widgets/splitter.h"

#include <QMouseEvent>
#include <cmath>

namespace loaderscope::ui {
namespace {

constexpr double plotLeft = 176;
constexpr double plotRightMargin = 16;
constexpr double axisHeight = 24;
constexpr double footerHeight = 24;
constexpr double chromeHeight = axisHeight + footerHeight + 6;
constexpr double lanesBudget = 72;
constexpr double loopsBudget = 64;

/// The roundest step that leaves room for labels.
std::int64_t tickStepNs(const TimelineView& view) {
    const double wantedNs = std::max(1.0, static_cast<double>(view.range.spanNs) / view.columns * 110);
    const double decade = std::pow(10, std::floor(std::log10(wantedNs)));
    return std::llround(decade * (wantedNs > 5 * decade ? 10 : wantedNs > 2 * decade ? 5 : 2));
}

QString tickLabel(std::int64_t timeNs, std::int64_t stepNs) {
    const bool seconds = timeNs >= 1'000'000'000 || stepNs >= 100'000'000;
    const double unitNs = seconds ? 1e9 : 1e6;
    const int decimals =
        std::max(0, static_cast<int>(std::ceil(std::log10(unitNs / static_cast<double>(stepNs)) - 1e-9)));
    return QString::number(static_cast<double>(timeNs) / unitNs, 'f', decimals) + (seconds ? " s" : " ms");
}

QString lossText(float loss) {
    return std::isnan(loss) ? "NaN" : QString::number(loss, 'g', 4);
}

QColor curveColour(SpaceKind kind) {
    return theme().category(kind == SpaceKind::Gpu ? 1 : kind == SpaceKind::Host ? 3 : 0);
}

}  // namespace

TimelinePanel::TimelinePanel(Workbench& workbench) : RunView(workbench, "Timeline", Backdrop::Panel) {
    setMinimumHeight(70);
}

void TimelinePanel::present(const ViewStatePointer& viewState) {
    RunView::present(viewState);
    fitHeight();
}

void TimelinePanel::setCompact(bool compact) {
    compact_ = compact;
    fitHeight();
}

TimelinePanel::RowHeights TimelinePanel::rowHeights() const {
    const double lanes = shownRun() ? static_cast<double>(shownRun()->timeline.lanes.size()) : 1;
    const double lane =
        std::clamp(std::floor(lanesBudget * (compact_ ? 0.6 : 1) / std::max(lanes, 1.0)), 2.0, compact_ ? 14.0 : 18.0);
    const double loops = shownRun() ? static_cast<double>(shownRun()->timeline.loops.size()) : 1;
    const double loop = std::clamp(std::floor(loopsBudget / std::max(loops, 1.0)), 4.0, compact_ ? 22.0 : 26.0);
    // A lone curve, as a snapshot has, is what there is to look at.
    const double stretch = shownRun() && shownRun()->timeline.curves.size() == 1 && lanes <= 1 ? 2.5 : 1;
    const bool hasSteps = shownRun() && shownRun()->timeline.training.hasSteps;
    const bool hasLosses = shownRun() && shownRun()->timeline.training.hasLosses;
    return {loop, lane, (compact_ ? 16 : 27) * stretch, hasSteps ? 17.0 : 0, !hasLosses ? 0 : compact_ ? 26.0 : 40};
}

double TimelinePanel::bodyHeight() const {
    const TimelineView& view = shownRun()->timeline;
    const RowHeights rows = rowHeights();
    return rows.batches * static_cast<double>(view.loops.size()) + rows.lane * static_cast<double>(view.lanes.size()) +
           rows.curve * static_cast<double>(view.curves.size()) + rows.steps + rows.loss;
}

void TimelinePanel::fitHeight() {
    if (!shownRun() || (shownRun()->runningAhead && !shownRun()->batch && isFitted_)) return;
    isFitted_ = true;
    Splitter::suggestLength(*this, qRound(chromeHeight + std::min(bodyHeight(), compact_ ? 150.0 : 280.0)));
}

int TimelinePanel::columns() const {
    return std::max(1, qRound(width() - plotLeft - plotRightMargin));
}

double TimelinePanel::xOf(std::int64_t timeNs) const {
    return plotLeft + std::clamp(shownRun()->timeline.range.fractionAt(timeNs), -0.01, 1.01) * columns();
}

double TimelinePanel::fractionAt(double x) const {
    return std::clamp((x - plotLeft) / columns(), 0.0, 1.0);
}

QRectF TimelinePanel::boxOf(const TimelineMark& mark, const QRectF& row) const {
    const double left = std::max(std::round(xOf(mark.startNs)), row.left());
    return {left, row.top(), std::max(1.0, std::min(std::round(xOf(mark.endNs)), row.right()) - left), row.height()};
}

double TimelinePanel::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    const TimelineView& view = run.timeline;
    RowHeights heights = rowHeights();
    // The rows share the room of a panel that has been dragged taller.
    const double stretch = std::clamp((height() - chromeHeight) / std::max(1.0, bodyHeight()), 1.0, 6.0);
    for (double* row : {&heights.batches, &heights.lane, &heights.curve, &heights.loss})
        *row = std::floor(*row * stretch);
    double y = area.top() + axisHeight;
    const auto nextRow = [&](double height, const QString& label, double labelWidth = plotLeft - 24) {
        const QRectF row(plotLeft, y, columns(), height - (height > 8 ? 3 : 0));
        if (height >= 12)
            drawText(painter, {area.left(), y, labelWidth, row.height()}, label, Face::Small, theme().muted,
                     Qt::AlignLeft, Qt::ElideMiddle);
        y += height;
        return row;
    };
    if (view.training.hasLosses) paintLoss(painter, nextRow(heights.loss, "Loss", 92), run);
    if (view.training.hasSteps) paintSteps(painter, nextRow(heights.steps, "Optimizer steps"), view);
    if (heights.batches < 12)
        drawText(painter, {area.left(), y, 150, 18}, qs(formatCount(view.loops.size(), "rank")), Face::Small,
                 theme().muted);
    for (const TimelineLoop& loop : view.loops)
        paintBatches(painter, nextRow(heights.batches, qs(loop.name)), loop, run);
    if (heights.lane < 12)
        drawText(painter, {area.left(), y, 150, 18}, qs(formatCount(view.lanes.size(), "lane")), Face::Small,
                 theme().muted);
    for (const TimelineLane& lane : view.lanes) paintLane(painter, nextRow(heights.lane, qs(lane.name)), lane, run);
    for (const MemoryCurve& curve : view.curves) paintCurve(painter, nextRow(heights.curve, qs(curve.name), 92), curve);
    if (const double place = view.range.fractionAt(view.cursorNs); place >= 0 && place <= 1) {
        drawCursorLine(painter, xOf(view.cursorNs), area.top() + axisHeight - 4, y);
    }
    paintAxis(painter, {plotLeft, area.top() + 2, static_cast<double>(columns()), axisHeight - 4}, run);
    paintFooter(painter, {area.left(), y + 2, area.width(), footerHeight}, run);
    return y + 2 + footerHeight - area.top();
}

void TimelinePanel::paintAxis(QPainter& painter, const QRectF& row, const RunViewState& run) {
    const TimelineView& view = run.timeline;
    const std::int64_t stepNs = std::max(tickStepNs(view), view.hasClock ? 1 : clocklessEntryNs);
    if (!view.hasClock) {
        drawText(painter, {gutter, row.top(), plotLeft - gutter, row.height()}, "No times: history entries",
                 Face::Small, theme().muted);
    }
    for (std::int64_t timeNs = (view.range.startNs + stepNs - 1) / stepNs * stepNs; timeNs < view.range.endNs();
         timeNs += stepNs) {
        const double x = std::round(xOf(timeNs));
        painter.fillRect(QRectF(x, row.top() + 6, 1, row.height() - 6), theme().border);
        const QString label = view.hasClock ? tickLabel(timeNs, stepNs)
                                            : qs(formatCount(static_cast<std::uint64_t>(timeNs / clocklessEntryNs)));
        const auto hidesLabel = [&](const FindingPin& pin) {
            return xOf(pin.timeNs) > x - 4 && xOf(pin.timeNs) < x + 14 + textWidth(label, Face::MonoSmall);
        };
        if (std::ranges::any_of(view.pins, hidesLabel)) continue;
        drawTextIfItFits(painter, QRectF(QPointF(x + 5, row.top()), row.bottomRight()), label, Face::MonoSmall,
                         theme().muted);
    }
    double freeFromX = 0;
    for (const FindingPin& pin : view.pins) {
        if (pin.timeNs < view.range.startNs || pin.timeNs > view.range.endNs()) continue;
        const double lastX = row.right() + plotRightMargin - 18 * static_cast<double>(&view.pins.back() - &pin + 1);
        const QRectF box(std::max(freeFromX, std::min(xOf(pin.timeNs) - 9, lastX)), row.top() + 1, 18, 18);
        freeFromX = box.right();
        fillRounded(painter, box, theme().panel, 9);
        drawSeverity(painter, box.center(), pin.severity);
        addHotspot({box, qs(pin.title), selecting(Selection::ofFinding(pin.key))});
    }
}

void TimelinePanel::paintLoss(QPainter& painter, const QRectF& row, const RunViewState& run) {
    const TimelineTraining& training = run.timeline.training;
    if (training.lossAtCursor) {
        drawText(painter, {plotLeft - 82, row.top(), 72, row.height()}, lossText(*training.lossAtCursor),
                 Face::MonoSmall, theme().text, Qt::AlignRight);
    }
    double lowest = HUGE_VAL;
    double highest = -HUGE_VAL;
    for (const LossPoint& point : training.losses) {
        if (!std::isfinite(point.loss)) continue;
        lowest = std::min<double>(lowest, point.loss);
        highest = std::max<double>(highest, point.loss);
    }
    const auto placeOf = [&](const LossPoint& point) {
        const double share = !std::isfinite(point.loss) ? 1
                             : highest > lowest         ? (point.loss - lowest) / (highest - lowest)
                                                        : 0.5;
        return QPointF(xOf(point.timeNs), row.bottom() - 3 - share * (row.height() - 6));
    };
    QPolygonF line;
    for (const LossPoint& point : training.losses) line << placeOf(point);
    painter.save();
    painter.setPen(QPen(theme().accent, 1));
    painter.drawPolyline(line);
    painter.restore();
    // Each point takes the clicks up to halfway to its neighbours, so that a spike is easy to hit.
    constexpr double reach = 12;
    for (qsizetype at = 0; at < line.size(); ++at) {
        const LossPoint& point = training.losses[static_cast<std::size_t>(at)];
        const double x = line[at].x();
        const double left = at == 0 ? x - reach : std::max(x - reach, (x + line[at - 1].x()) / 2);
        const double right = at + 1 == line.size() ? x + reach : std::min(x + reach, (x + line[at + 1].x()) / 2);
        const bool isCurrent = run.batch && point.batch == run.batch->record.start.batch;
        const double radius = isCurrent || !std::isfinite(point.loss) ? 3 : right - left > 6 ? 1.5 : 0;
        if (radius > 0) {
            fillRounded(painter, {line[at] - QPointF(radius, radius), QSizeF(2 * radius, 2 * radius)},
                        std::isfinite(point.loss) ? theme().accent : theme().fault, radius);
        }
        addHotspot({{left, row.top(), right - left, row.height()},
                    "Loss " + lossText(point.loss) + qs(" on batch " + formatCount(point.batchNumber)),
                    selecting(Selection::ofBatch(point.batch))});
    }
}

void TimelinePanel::paintSteps(QPainter& painter, const QRectF& row, const TimelineView& view) {
    for (const TimelineMark& step : view.training.steps) {
        QRectF box = boxOf(step, row);
        const QString label = QString::number(step.batchNumber);
        addHotspot({box,
                    step.count > 1 ? qs(formatCount(step.count, "optimizer step"))
                                   : "Optimizer step " + label + qs(", " + formatDuration(step.endNs - step.startNs)),
                    selecting(Selection::ofBatch(step.batch))});
        if (box.width() > 5) box.adjust(0, 0, -1, 0);
        const bool isCurrent = step.startNs <= view.cursorNs && view.cursorNs <= step.endNs;
        fillRounded(painter, box, withAlpha(theme().accent, isCurrent ? 0.5 : 0.22), box.width() > 12 ? 3 : 0);
        if (step.count == 1) drawTextIfItFits(painter, box, label, Face::MonoSmall, theme().text, Qt::AlignHCenter);
    }
}

void TimelinePanel::paintBatches(QPainter& painter, const QRectF& row, const TimelineLoop& loop,
                                 const RunViewState& run) {
    if (!covers(run.evidence, Evidence::Batches) && loop.steps.empty() && !run.runningAhead) {
        drawText(painter, row, "Not measured: this run recorded no batches.", Face::Small, theme().muted);
    }
    for (const TimelineMark& step : loop.steps) {
        QRectF box = boxOf(step, row);
        const bool current = run.batch && step.batch == run.batch->record.start.batch;
        const QColor ofLoader =
            step.loaderNumber == 0 ? theme().data : withAlpha(theme().category(step.loaderNumber), 0.45);
        const QString label = QString::number(step.batchNumber);
        addHotspot({box,
                    step.count > 1 ? qs(formatCount(step.count, "batch", "batches"))
                                   : "Batch " + label + qs(", in use for " + formatDuration(step.endNs - step.startNs)),
                    selecting(Selection::ofBatch(step.batch))});
        if (box.width() > 5) box.adjust(0, 0, -1, 0);
        fillRounded(painter, box, current ? theme().accent : ofLoader, box.width() > 12 ? 3 : 0);
        if (step.count == 1 && row.height() >= 12)
            drawTextIfItFits(painter, box, label, Face::Small, current ? theme().onAccent : theme().text,
                             Qt::AlignHCenter);
    }
    for (const TimelineMark& wait : loop.waits) {
        if (xOf(wait.endNs) - xOf(wait.startNs) < 0.75) continue;
        fillHatched(painter, boxOf(wait, row), theme().fault);
        addHotspot({boxOf(wait, row), qs("The loop waits " + formatDuration(wait.endNs - wait.startNs) + " for batch " +
                                         formatCount(wait.batchNumber))});
    }
}

void TimelinePanel::paintLane(QPainter& painter, const QRectF& row, const TimelineLane& lane, const RunViewState& run) {
    for (const TimelineMark& mark : lane.marks) {
        const QRectF box = boxOf(mark, row);
        const QColor fill = theme().category(mark.stage);
        const QString stage = qs(run.timeline.stageNames[mark.stage]);
        painter.fillRect(box.width() > 6 ? box.adjusted(0, 0, -1, 0) : box, fill);
        if (run.batch && mark.batch == run.batch->record.start.batch)
            painter.fillRect(QRectF(box.left(), box.bottom(), box.width(), 2), theme().text);
        if (row.height() >= 11 && box.width() > 30)
            drawTextIfItFits(painter, box.adjusted(4, 0, -3, 0), stage, Face::MonoSmall, inkOn(fill));
        addHotspot(
            {box, (mark.count > 1 ? "Mostly " + stage : stage) + qs(", " + formatDuration(mark.endNs - mark.startNs) +
                                                                    ", batch " + formatCount(mark.batchNumber))});
    }
}

void TimelinePanel::paintCurve(QPainter& painter, const QRectF& row, const MemoryCurve& curve) {
    drawText(painter, {plotLeft - 72, row.top(), 62, row.height()}, qs(formatBytes(curve.bytesAtCursor)),
             Face::MonoSmall, theme().text, Qt::AlignRight);
    const QColor colour = curveColour(curve.kind);
    const double columnWidth = row.width() / shownRun()->timeline.columns;
    const auto fillRuns = [&](const std::vector<std::uint64_t>& peaks, double alpha, bool edge) {
        const auto heightOf = [&](std::size_t column) {
            return std::ceil(row.height() * static_cast<double>(peaks[column]) /
                             static_cast<double>(std::max<std::uint64_t>(curve.scaleBytes, 1)));
        };
        for (std::size_t first = 0, end = 0; first < peaks.size(); first = end) {
            const double height = heightOf(first);
            for (end = first + 1; end < peaks.size() && heightOf(end) == height;) ++end;
            const QRectF run(row.left() + static_cast<double>(first) * columnWidth, row.bottom() - height,
                             static_cast<double>(end - first) * columnWidth, height);
            painter.fillRect(run, withAlpha(colour, alpha));
            if (edge && height > 0) painter.fillRect(QRectF(run.topLeft(), QSizeF(run.width(), 1)), colour);
        }
    };
    painter.setRenderHint(QPainter::Antialiasing, false);
    fillRuns(curve.deviceUsedBytes, 0.05, true);
    fillRuns(curve.reservedBytes, 0.14, false);
    fillRuns(curve.allocatedBytes, 0.4, true);
    painter.setRenderHint(QPainter::Antialiasing);
    addHotspot({row, qs(curve.name + ": allocated (strong) and reserved (faint)" +
                        (curve.deviceUsedBytes.empty() ? "" : ", under what the whole device uses (the line)") +
                        ". The top is " + formatBytes(curve.scaleBytes) + ".")});
}

void TimelinePanel::paintFooter(QPainter& painter, const QRectF& row, const RunViewState& run) {
    std::vector<LegendEntry> legend{{"batch in use", theme().data},
                                    {"wait", theme().fault, LegendEntry::Swatch::Hatched}};
    for (const std::string& stage : run.timeline.stageNames)
        legend.push_back({qs(stage), theme().category(legend.size() - 2)});
    QRectF rest =
        row.adjusted(0, 0, -drawLegend(painter, row.adjusted(row.width() * 0.42, 0, 0, 0), std::move(legend)), 0);
    rest.setLeft(rest.left() +
                 drawText(painter, rest, qs(run.transport.eventPosition), Face::MonoSmall, theme().muted) + gutter);
    drawText(painter, rest, qs(run.transport.activity), Face::Small, theme().text);
}

void TimelinePanel::mousePressEvent(QMouseEvent* event) {
    const Hotspot* spot = hotspotAt(event->position());
    pannedFromX_ = event->position().x();
    scrubbing_ = event->button() == Qt::LeftButton && event->position().x() >= plotLeft &&
                 event->position().y() < height() - footerHeight;
    if (spot && spot->activate)
        RunView::mousePressEvent(event);
    else if (scrubbing_ && shownRun())
        workbench().seekTime(shownRun()->timeline.range.timeAt(fractionAt(pannedFromX_)));
}

void TimelinePanel::mouseMoveEvent(QMouseEvent* event) {
    const double x = event->position().x();
    if (event->buttons() & (Qt::MiddleButton | Qt::RightButton)) {
        workbench().panTimeline((std::exchange(pannedFromX_, x) - x) / columns());
    } else if (event->buttons() & Qt::LeftButton && scrubbing_ && shownRun() && std::abs(x - pannedFromX_) > 3) {
        pannedFromX_ = -100;  // Once a drag has begun, every move counts.
        workbench().seekTime(shownRun()->timeline.range.timeAt(fractionAt(x)));
    }
    RunView::mouseMoveEvent(event);
}

void TimelinePanel::wheelEvent(QWheelEvent* event) {
    const QPoint turn = event->angleDelta();
    if (event->position().x() < plotLeft)
        RunView::wheelEvent(event);
    else if (event->modifiers() & Qt::ShiftModifier || std::abs(turn.x()) > std::abs(turn.y()))
        workbench().panTimeline((turn.x() + turn.y()) / -1200.0);
    else
        workbench().zoomTimeline(std::pow(1.3, turn.y() / 120.0), fractionAt(event->position().x()));
}

}  // namespace loaderscope::ui
