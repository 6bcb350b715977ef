#include "ui/batches/ledger_card.h"

#include "core/base/units.h"
#include "ui/widgets/chip.h"
#include "ui/widgets/page_choice.h"

#include <QMouseEvent>
#include <cmath>
#include <fmt/format.h>

namespace loaderscope::ui {
namespace {

constexpr double ledgerAxisHeight = 18;
constexpr double ledgerStripHeight = 9;
constexpr double ledgerRowGap = 8;
constexpr double markReach = 9;
/// Of what lies after the cursor.
constexpr double aheadAlpha = 0.4;

/// Amber and red come last, since the strip uses them for faults.
QColor sourceColour(std::size_t index) {
    constexpr std::uint64_t order[] = {3, 5, 1, 0, 6, 4, 2, 7};
    return theme().category(order[index % std::size(order)]);
}

QColor repeatColour(const LedgerChart& chart) {
    return chart.repeatsAreFaults ? theme().warning : theme().category(4);
}

QColor gapColour(const LedgerChart& chart) {
    return chart.gapsAreFaults ? theme().fault : theme().muted;
}

QColor dimmedIf(bool isAhead, const QColor& colour) {
    return isAhead ? withAlpha(colour, aheadAlpha) : colour;
}

double xOfPlace(const QRectF& area, const LedgerChart& chart, double place) {
    return area.left() + area.width() * place / static_cast<double>(chart.places);
}

std::string describeMark(const LedgerMark& mark, const LedgerChart& chart) {
    return fmt::format("{} in batch {}, slot {}{}{}", mark.name, mark.batchNumber, mark.slot,
                       chart.ranks.size() > 1 ? fmt::format(", rank {}", mark.rank) : "",
                       mark.worker ? fmt::format(", worker {}", *mark.worker) : "");
}

std::string describeGap(const CoverageBin& bin, const LedgerChart& chart) {
    const char* fate = bin.failed == bin.missing ? "failed" : "never delivered";
    if (!bin.firstMissing) return "samples that were promised and never delivered; they have no index";
    return fmt::format("sample {}{}{} {}", *bin.firstMissing,
                       chart.axis == LedgerAxis::IndexInSubset ? " of the Subset" : "",
                       bin.missing > 1 ? fmt::format(" and {} near it", formatCount(bin.missing - 1)) : "", fate);
}

void paintLedgerAxis(QPainter& painter, const QRectF& labels, const QRectF& axis, const LedgerChart& chart) {
    const bool isThinned = std::ranges::any_of(chart.rows, [](const LedgerRow& row) { return row.drawing->isThinned; });
    const QString across = chart.axis == LedgerAxis::Index           ? "→ sample index"
                           : chart.axis == LedgerAxis::IndexInSubset ? "→ index in the Subset"
                                                                     : "→ samples, as first seen";
    drawText(painter, labels, qs(chart.loader), Face::Small, theme().muted, Qt::AlignLeft, Qt::ElideMiddle);
    drawText(painter, axis, "0", Face::MonoSmall, theme().muted);
    const double used =
        drawText(painter, axis, qs(formatCount(chart.places - 1)), Face::MonoSmall, theme().muted, Qt::AlignRight);
    drawText(painter, axis.adjusted(used + 8, 0, -used - 8, 0),
             across + "     ↓ order of delivery" + (isThinned ? "     dots show some samples, strips all" : ""),
             Face::Small, theme().muted, Qt::AlignHCenter);
}

}  // namespace

LedgerCard::LedgerCard(Workbench& workbench, const PageChoice& pages)
    : RunView(workbench, "Samples by epoch", Backdrop::Card), colouring_(new Chip("By worker", [this] {
          prefersWorkers_ = !prefersWorkers_;
          colouring_->setActive(prefersWorkers_);
          update();
      })) {
    setMinimumHeight(130);
    addHeaderWidget(colouring_);
    addHeaderWidget(pages.makeChips());
    colouring_->hide();
}

void LedgerCard::present(const ViewStatePointer& viewState) {
    const std::optional<LedgerChart>& chart = viewState->run->batches.ledger;
    colouring_->setVisible(chart && chart->ranks.size() > 1 && chart->workers > 1);
    RunView::present(viewState);
}

void LedgerCard::mouseMoveEvent(QMouseEvent* event) {
    pointer_ = event->position();
    repaint();
    RunView::mouseMoveEvent(event);
}

void LedgerCard::mousePressEvent(QMouseEvent* event) {
    pointer_ = event->position();
    repaint();
    RunView::mousePressEvent(event);
}

void LedgerCard::leaveEvent(QEvent* event) {
    pointer_.reset();
    update();
    RunView::leaveEvent(event);
}

void LedgerCard::paintHeader(QPainter& painter, const QRectF& area) {
    constexpr std::size_t maxNamedSources = 4;
    if (!shownRun() || !shownRun()->batches.ledger || shownRun()->batches.ledger->rows.empty()) return;
    const LedgerChart& chart = *shownRun()->batches.ledger;
    const auto any = [&](LedgerNote::About about) {
        return std::ranges::any_of(
            chart.rows, [&](const LedgerRow& row) { return std::ranges::count(row.notes, about, &LedgerNote::about); });
    };
    std::vector<LegendEntry> legend{{"once", theme().data}};
    if (any(LedgerNote::About::Repeats)) legend.push_back({"repeated", repeatColour(chart)});
    if (any(LedgerNote::About::Gaps))
        legend.push_back({chart.gapsAreFaults ? "missing" : "left out", gapColour(chart)});
    const std::size_t sources = coloursByRank(chart) ? chart.ranks.size() : chart.workers;
    for (std::size_t index = 0; index < std::min(sources, maxNamedSources); ++index) {
        const QString name =
            coloursByRank(chart) ? QString("rank %1").arg(chart.ranks[index]) : QString("worker %1").arg(index);
        legend.push_back({name + (index + 1 == maxNamedSources && sources > maxNamedSources ? " …" : ""),
                          sourceColour(index), LegendEntry::Swatch::Dot});
    }
    drawLegend(painter, area, std::move(legend));
}

double LedgerCard::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    const auto hasSamples = [](const LedgerRow& row) { return !row.drawing->marks.empty() || row.drawing->missing; };
    if (!run.batches.ledger || std::ranges::none_of(run.batches.ledger->rows, hasSamples)) {
        drawHint(painter, area,
                 run.batches.ledger && run.batch && !run.runningAhead
                     ? "Not measured: this loader did not say which samples its batches hold."
                     : "Each epoch's samples are drawn here, once a batch has been delivered.");
        return 0;
    }
    const LedgerChart& chart = *run.batches.ledger;
    const auto count = static_cast<double>(chart.rows.size());
    const double labelWidth = std::clamp(area.width() * 0.2, 165.0, 200.0);
    const double pitch = std::clamp(std::floor((area.height() - ledgerAxisHeight) / count), 62.0, 320.0);
    const bool epochMoved = std::exchange(revealedEpoch_, chart.currentEpoch) != chart.currentEpoch;
    QRectF row(area.left(), area.top() + ledgerAxisHeight, area.width(), pitch - ledgerRowGap);
    for (const LedgerRow& entry : chart.rows) {
        if (epochMoved && entry.drawing->number == chart.currentEpoch)
            scrollIntoView(row.adjusted(0, -ledgerAxisHeight, 0, 0));
        if (isShown(row)) {
            const QRectF plot = row.adjusted(labelWidth, 0, 0, -ledgerStripHeight - 2);
            paintLabel(painter, {row.topLeft(), QSizeF(labelWidth - gutter, row.height())}, chart, entry);
            paintMarks(painter, plot, run, *entry.drawing);
            paintStrip(painter, plot, chart, *entry.drawing);
        }
        row.translate(0, pitch);
    }
    // It stays in place while the rows scroll.
    const QRectF axis(bodyRect().topLeft(), QSizeF(area.width(), ledgerAxisHeight - 2));
    painter.fillRect(axis.adjusted(-8, 0, 4, 2), theme().panel);
    paintLedgerAxis(painter, {axis.topLeft(), QSizeF(labelWidth - gutter, axis.height())},
                    axis.adjusted(labelWidth, 0, 0, 0), chart);
    addHotspot({axis, qs(fmt::format("{}: epochs {} to {}{}", chart.loader, chart.rows.front().drawing->number,
                                     chart.rows.back().drawing->number,
                                     chart.hasOtherEpochs ? ". Move the cursor to see others." : ""))});
    return ledgerAxisHeight + count * pitch - ledgerRowGap;
}

void LedgerCard::paintLabel(QPainter& painter, const QRectF& area, const LedgerChart& chart, const LedgerRow& row) {
    constexpr double lineHeight = 16;
    const EpochDrawing& epoch = *row.drawing;
    const QString title = QString("Epoch %1").arg(epoch.number);
    QRectF line(area.topLeft(), QSizeF(area.width(), lineHeight + 2));
    const QColor ink = epoch.number == chart.currentEpoch ? theme().accent : row.isAhead ? theme().muted : theme().text;
    const double used = drawText(painter, line, title, Face::Strong, ink);
    drawText(painter, line.adjusted(used + 8, 0, 0, 0), qs(row.count), Face::Small, theme().muted);
    std::string summary = row.count;
    line.translate(0, 2);
    for (const LedgerNote& note : row.notes) {
        summary += ", " + note.text;
        line.translate(0, lineHeight);
        const QColor colour = !note.isFault                           ? theme().muted
                              : note.about == LedgerNote::About::Gaps ? theme().fault
                                                                      : theme().warning;
        if (line.bottom() <= area.bottom() + ledgerRowGap + 6)
            drawText(painter, line, qs(note.text), Face::Small, colour);
    }
    const Sequence end = epoch.ended != neverSequence ? epoch.ended : epoch.totalAt(neverSequence).at;
    addHotspot({area, title + (row.isAhead ? ", after the cursor: " : ": ") + qs(summary),
                epoch.totals.empty() ? std::function<void()>() : [this, end] { workbench().seekEvent(end); }});
}

void LedgerCard::paintMarks(QPainter& painter, const QRectF& plot, const RunViewState& run, const EpochDrawing& epoch) {
    const LedgerChart& chart = *run.batches.ledger;
    fillRounded(painter, plot, theme().background, 4);
    const double radius = epoch.marks.size() > 400 || plot.height() < 60 ? 1.4 : epoch.marks.size() > 100 ? 2 : 2.6;
    // Ranks that deliver the same sample at the same time would cover each other.
    const double rankShift = std::min(2 * radius, 10.0 / static_cast<double>(chart.ranks.size()));
    const QRectF inside = plot.adjusted(0, 4, 0, -4 - rankShift * static_cast<double>(chart.ranks.size() - 1));
    const auto yOf = [&](double position) {
        return inside.top() + inside.height() * position / static_cast<double>(chart.positions);
    };
    if (epoch.number == chart.currentEpoch && chart.currentPosition && run.batch) {
        const auto first = static_cast<double>(*chart.currentPosition);
        painter.fillRect(QRectF(QPointF(plot.left(), yOf(first) - 1),
                                QPointF(plot.right(), yOf(first + static_cast<double>(run.batch->slots.size())) + 1)),
                         withAlpha(theme().accent, 0.18));
    }
    const Selection& selection = run.selection;
    if (selection.kind == Selection::Kind::Sample && selection.sample < chart.places && selection.sample &&
        chart.axis == LedgerAxis::Index) {
        const double x = xOfPlace(plot, chart, static_cast<double>(*selection.sample) + 0.5);
        painter.fillRect(QRectF(x - 0.5, plot.top(), 1, plot.height()), withAlpha(theme().text, 0.6));
    }

    const LedgerMark* nearest = nullptr;
    QPointF nearestCentre;
    double nearestDistance = markReach;
    std::map<std::pair<std::size_t, bool>, QPolygonF> dots;  // By source, and whether ahead.
    for (const LedgerMark& mark : epoch.marks) {
        const auto rank =
            static_cast<std::size_t>(std::ranges::lower_bound(chart.ranks, mark.rank) - chart.ranks.begin());
        const QPointF centre(xOfPlace(plot, chart, static_cast<double>(mark.place) + 0.5),
                             yOf(static_cast<double>(mark.position) + 0.5) + rankShift * static_cast<double>(rank));
        dots[{coloursByRank(chart) ? rank : mark.worker.value_or(0), mark.delivered > chart.cursor}] << centre;
        if (const double distance = pointer_ ? QLineF(*pointer_, centre).length() : markReach;
            distance < nearestDistance)
            std::tie(nearest, nearestCentre, nearestDistance) = std::tuple(&mark, centre, distance);
    }
    for (const auto& [style, centres] : dots) {
        painter.setPen(QPen(dimmedIf(style.second, sourceColour(style.first)), 2 * radius));
        painter.drawPoints(centres);
    }
    addHotspot({plot, QString("Order of epoch %1").arg(epoch.number)});
    if (!nearest) return;
    const QRectF reach(nearestCentre - QPointF(markReach, markReach), QSizeF(2 * markReach, 2 * markReach));
    strokeRounded(painter, reach.adjusted(4, 4, -4, -4), theme().text, 5, 1.5);
    addHotspot({reach, qs(fmt::format("Epoch {}: {}", epoch.number, describeMark(*nearest, chart))),
                selecting(Selection::ofSlot(nearest->batch, nearest->slot))});
}

void LedgerCard::paintStrip(QPainter& painter, const QRectF& plot, const LedgerChart& chart,
                            const EpochDrawing& epoch) {
    const QRectF strip(plot.left(), plot.bottom() + 2, plot.width(), ledgerStripHeight);
    constexpr double minFaultWidth = 3;
    const auto boxOf = [&](std::size_t bin, double minWidth) {
        const auto edge = [&](std::uint64_t index) {
            return std::round(
                xOfPlace(strip, chart, static_cast<double>(std::min(index * epoch.placesPerBin, epoch.places))));
        };
        const double width = std::max(edge(bin + 1) - edge(bin), minWidth);
        return QRectF(std::min(edge(bin), strip.right() - width), strip.top(), width, strip.height());
    };
    painter.fillRect(strip, withAlpha(theme().track, 0.6));
    QRegion gaps;
    for (std::size_t index = 0; index < epoch.bins.size(); ++index) {
        if (const Sequence first = epoch.bins[index].firstDelivered; first != neverSequence)
            painter.fillRect(boxOf(index, 0), dimmedIf(first > chart.cursor, theme().data));
    }
    // Where an epoch has both, each gets half of the height, so that neither covers the other.
    const bool hasBoth = epoch.totalAt(neverSequence).repeats > 0 && epoch.missing + epoch.failed > 0;
    const double half = hasBoth ? std::floor(strip.height() / 2) : 0;
    const auto paintFault = [&](const QRectF& box, const QColor& colour, bool isAhead) {
        painter.fillRect(box, theme().panel);
        painter.fillRect(box, isAhead ? withAlpha(colour, 0.55) : colour);
    };
    for (std::size_t index = 0; index < epoch.bins.size(); ++index) {
        const CoverageBin& bin = epoch.bins[index];
        if (const std::optional<LedgerMark>& repeat = bin.firstRepeat) {
            const QRectF box = boxOf(index, minFaultWidth).adjusted(0, 0, 0, -half);
            paintFault(box, repeatColour(chart), repeat->delivered > chart.cursor);
            const std::string more = bin.repeats > 1 ? ", and " + formatCount(bin.repeats - 1, "more repeat") : "";
            addHotspot({box, qs(fmt::format("Epoch {} repeats {}{}", epoch.number, describeMark(*repeat, chart), more)),
                        selecting(Selection::ofSlot(repeat->batch, repeat->slot))});
        }
        if (bin.missing == 0) continue;
        const QRectF box = boxOf(index, minFaultWidth).adjusted(0, half, 0, 0);
        if (bin.firstMissing) gaps += QRectF(box.left(), plot.top(), box.width(), plot.height()).toRect();
        paintFault(box, bin.failed > 0 ? theme().fault : gapColour(chart), epoch.ended > chart.cursor);
        addHotspot({box, qs(fmt::format("Epoch {}: {}", epoch.number, describeGap(bin, chart))),
                    bin.firstMissing && chart.axis == LedgerAxis::Index
                        ? selecting(Selection::ofSample(*bin.firstMissing))
                        : nullptr});
    }
    const bool areFaults = chart.gapsAreFaults || epoch.failed > 0;
    for (const QRect& gap : areFaults ? gaps : QRegion())
        painter.fillRect(gap, withAlpha(theme().fault, epoch.ended > chart.cursor ? 0.08 : 0.18));
}

}  // namespace loaderscope::ui
