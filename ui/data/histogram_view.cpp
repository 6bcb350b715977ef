#include "ui/data/histogram_view.h"

#include <cmath>

namespace loaderscope::ui {

HistogramView::HistogramView(Workbench& workbench, std::function<void(const QString&)> onBar)
    : RunView(workbench, "Histograms of the samples", Backdrop::Panel), onBar_(std::move(onBar)) {}

void HistogramView::markSample(std::shared_ptr<const SampleContents> contents) {
    marked_ = std::move(contents);
    update();
}

void HistogramView::endHover() {
    pointedFilter_.clear();
    update();
}

double HistogramView::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    constexpr QSizeF smallest(150, 104);
    constexpr QSizeF gap(18, 10);
    const SurveyResult& survey = *run.dataset.survey;
    if (survey.histograms.empty()) {
        drawHint(painter, area,
                 survey.complete
                     ? "There is nothing to chart: the samples have no labels, and all have the same size and shape."
                     : "Histograms appear as the scan finds differences between samples.");
        return 0;
    }
    const auto count = static_cast<double>(survey.histograms.size());
    const double mostColumns =
        std::max(1.0, std::floor((area.width() + gap.width()) / (smallest.width() + gap.width())));
    const double rows = std::ceil(count / mostColumns);
    const double rowsShown =
        std::clamp(std::floor((area.height() + gap.height()) / (smallest.height() + gap.height())), 1.0, rows);
    const double columns = rowsShown == rows ? std::ceil(count / rows) : mostColumns;
    const QSizeF pitch(std::floor((area.width() + gap.width()) / columns),
                       std::floor((area.height() + gap.height()) / rowsShown));
    for (double place = 0; const Histogram& histogram : survey.histograms) {
        const QRectF box(area.topLeft() + QPointF(std::fmod(place, columns) * pitch.width(),
                                                  std::floor(place / columns) * pitch.height()),
                         pitch - gap);
        paintHistogram(painter, box, histogram, survey.matches.has_value());
        ++place;
    }
    return rows * pitch.height() - gap.height();
}

void HistogramView::paintHistogram(QPainter& painter, const QRectF& area, const Histogram& histogram, bool filtered) {
    const QRectF title(area.topLeft(), QSizeF(area.width(), 16));
    const QRectF plot = area.adjusted(0, 34, 0, -22);
    const QRectF axis(area.left(), area.bottom() - 15, area.width(), 15);
    const auto tallest = static_cast<double>(std::ranges::max_element(histogram.bars, {}, [](const Bar& bar) {
                                                 return bar.bin.counts.all;
                                             })->bin.counts.all);
    const double pitch = plot.width() / static_cast<double>(histogram.bars.size());
    const double barGap = pitch > 5 ? std::max(1.0, std::round(pitch / 8)) : pitch > 2.5 ? 1 : 0;
    const Value markedValue = marked_ && marked_->isSample ? evaluate(histogram.measure, marked_->facts) : Value();
    const std::string summary = histogram.classes
                                    ? histogram.summary
                                    : "tallest bar " + formatCount(static_cast<std::uint64_t>(tallest), "sample");
    QString subtitle = qs(summary);
    const Bar* pointed = nullptr;
    addHotspot({title.adjusted(0, 0, 0, 16), qs(histogram.title + ": " + histogram.summary)});

    painter.fillRect(QRectF(plot.left(), plot.bottom(), plot.width(), 1), theme().border);
    for (double place = 0; const Bar& bar : histogram.bars) {
        const QRectF lane(QPointF(std::round(plot.left() + place * pitch), plot.top()),
                          QPointF(std::round(plot.left() + (place + 1) * pitch), plot.bottom()));
        ++place;
        const Counts& counts = bar.bin.counts;
        if (counts.all == 0) continue;
        const auto columnOf = [&](std::uint64_t samples) {
            const double height = std::max(2.0, std::round(plot.height() * static_cast<double>(samples) / tallest));
            return QRectF(lane.left(), lane.bottom() - height, lane.width() - barGap, height);
        };
        const bool marked = bar.holds(markedValue);
        const std::string amount =
            (filtered ? formatCount(counts.matched) + " of " : "") + formatCount(counts.all, "sample");
        if (bar.filter == pointedFilter_) {
            painter.fillRect(lane, theme().raised);
            subtitle = qs(amount);
            pointed = &bar;
        }
        painter.fillRect(columnOf(counts.all), marked && !filtered ? theme().accent : theme().data);
        if (counts.matched > 0) painter.fillRect(columnOf(counts.matched), theme().accent);
        if (marked) {
            const QPointF tip(lane.center().x() - barGap / 2, lane.bottom() + 2);
            painter.setPen(Qt::NoPen);
            painter.setBrush(theme().text);
            painter.drawPolygon(QPolygonF({tip, tip + QPointF(4, 5), tip + QPointF(-4, 5)}));
        }
        addHotspot({lane, qs(histogram.title + " " + bar.label + ": " + amount),
                    [this, filter = qs(bar.filter)] { onBar_(filter); },
                    [this, filter = bar.filter] {
                        pointedFilter_ = filter;
                        update();
                    }});
    }
    drawText(painter, title, qs(histogram.title), Face::Strong, theme().text, Qt::AlignLeft, Qt::ElideMiddle);
    drawText(painter, title.translated(0, 16), subtitle, Face::Small, theme().muted);
    if (pointed) {
        drawText(painter, axis, qs(pointed->label), Face::Small, theme().text, Qt::AlignHCenter);
        return;
    }
    const double taken = drawText(painter, axis.adjusted(0, 0, -axis.width() / 2, 0), qs(histogram.lowLabel),
                                  Face::Small, theme().muted);
    if (histogram.bars.size() > 1)
        drawText(painter, axis.adjusted(taken + 8, 0, 0, 0), qs(histogram.highLabel), Face::Small, theme().muted,
                 Qt::AlignRight);
}

}  // namespace loaderscope::ui
