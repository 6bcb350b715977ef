#include "ui/batches/pace_card.h"

#include "ui/widgets/chip.h"
#include "ui/widgets/menu_fields.h"
#include "ui/widgets/page_choice.h"

#include <QMenu>

namespace loaderscope::ui {
namespace {

QString nameOfChange(const std::string& stage, double timeLeft) {
    return qs(stage) + (timeLeft == 0 ? " cached" : " twice as quick");
}

/// All that differs from the recording, but for the workers.
QStringList changesIn(const PaceChart& chart) {
    const PaceSettings& asked = chart.asked;
    QStringList changes;
    if (asked.prefetch != chart.recorded.prefetch) changes << QString("prefetch_factor=%1").arg(asked.prefetch);
    if (asked.keepsWorkers) changes << "persistent_workers=True";
    if (!asked.isInOrder) changes << "in_order=False";
    if (asked.cores) changes << QString("%1 cores").arg(*asked.cores);
    if (!asked.changedStage.empty()) changes << nameOfChange(asked.changedStage, asked.stageTimeLeft);
    return changes;
}

}  // namespace

PaceCard::PaceCard(Workbench& workbench, const PageChoice& pages)
    : RunView(workbench, "Predicted rate", Backdrop::Card), changes_(new Chip("Try a change")) {
    auto* menu = new QMenu(this);
    fillWhenShown(*menu, [this](QMenu& shown) { fillMenu(shown); });
    changes_->setMenu(menu);
    addHeaderWidget(changes_);
    addHeaderWidget(pages.makeChips());
}

void PaceCard::present(const ViewStatePointer& viewState) {
    chart_ = viewState->run->batches.pace;
    changes_->setEnabled(chart_ && !chart_->points.empty());
    changes_->setActive(chart_ && !changesIn(*chart_).isEmpty());
    RunView::present(viewState);
}

std::function<void()> PaceCard::changing(std::function<void(PaceSettings&)> edit) {
    return [this, asked = chart_->asked, edit = std::move(edit)]() mutable {
        edit(asked);
        workbench().askPace(asked);
    };
}

void PaceCard::fillMenu(QMenu& menu) {
    if (!chart_) return;
    const PaceSettings& now = chart_->asked;
    addChoice(menu, "persistent_workers=True", now.keepsWorkers,
              changing([](auto& asked) { asked.keepsWorkers = !asked.keepsWorkers; }));
    addChoice(menu, "in_order=False", !now.isInOrder,
              changing([](auto& asked) { asked.isInOrder = !asked.isInOrder; }));
    addNumberField(menu, "prefetch_factor", now.prefetch, {1, PaceSettings::mostWorkers}, [this](std::uint64_t count) {
        changing([count](auto& asked) { asked.prefetch = static_cast<std::uint32_t>(count); })();
    });
    addNumberField(menu, "Cores", std::llround(now.cores.value_or(chart_->cores)), {1, PaceSettings::mostWorkers},
                   [this](std::uint64_t count) {
                       changing([count](auto& asked) { asked.cores = static_cast<double>(count); })();
                   });
    menu.addSeparator();
    for (const std::string& stage : chart_->stages) {
        for (const double timeLeft : {0.5, 0.0}) {
            const bool isChosen = now.changedStage == stage && now.stageTimeLeft == timeLeft;
            addChoice(menu, nameOfChange(stage, timeLeft), isChosen, changing([=](auto& asked) {
                          asked.changedStage = isChosen ? "" : stage;
                          asked.stageTimeLeft = isChosen ? 1 : timeLeft;
                      }));
        }
    }
    menu.addSeparator();
    menu.addAction("Undo all changes", [this] { workbench().askPace(std::nullopt); });
}

double PaceCard::paintRun(QPainter& painter, const QRectF& area, const RunViewState&) {
    constexpr double leastBarsHeight = 150;
    constexpr double gap = 8;
    setComplete(chart_ != nullptr);
    if (!chart_ || chart_->points.empty()) {
        drawHint(painter, area, chart_ ? qs(chart_->whyNone) : "Reading the run…");
        return 0;
    }
    const QStringList changes = changesIn(*chart_);
    const QString summary = (changes.isEmpty() ? "" : "With " + changes.join(", ") + " and ") + qs(chart_->summary);
    double top =
        area.top() + drawParagraph(painter, area.topLeft(), area.width(), summary, Face::Strong, theme().text) + gap;
    addHotspot({{area.topLeft(), QPointF(area.right(), top)}, summary});
    QString unknowns;
    for (const std::string& unknown : chart_->unknowns) unknowns += qs(unknown) + " ";
    const double unknownsHeight = paragraphHeight(area.width(), unknowns, Face::Small);
    const double barsHeight = std::max(area.bottom() - top - unknownsHeight - gap, leastBarsHeight);
    paintBars(painter, {area.left(), top, area.width(), barsHeight});
    top += barsHeight + gap;
    return top + drawParagraph(painter, {area.left(), top}, area.width(), unknowns, Face::Small, theme().muted) -
           area.top();
}

void PaceCard::paintBars(QPainter& painter, const QRectF& area) {
    constexpr double lineHeight = 17;
    constexpr double labelWidth = 74;
    const QRectF plot = area.adjusted(labelWidth, lineHeight, 0, -2 * lineHeight);
    drawText(painter, {area.topLeft(), QSizeF(labelWidth, lineHeight)}, "Batches/s", Face::Small, theme().muted);
    drawText(painter, {area.left(), plot.bottom(), labelWidth, lineHeight}, "Workers", Face::Small, theme().muted);
    double quickestNs = std::numeric_limits<double>::max();
    for (const PaceChart::Point& point : chart_->points)
        quickestNs = std::min({quickestNs, point.asked.batchNs, point.unchanged.batchNs});
    const double pitch = plot.width() / static_cast<double>(chart_->points.size());
    QRectF column(plot.topLeft(), QSizeF(pitch, plot.height()));
    for (const PaceChart::Point& point : chart_->points) {
        const double inset = std::max(pitch * 0.12, (pitch - 72) / 2);
        const auto barOf = [&](const Pace& pace) {
            return column.adjusted(inset, plot.height() * (1 - quickestNs / pace.batchNs), -inset, 0);
        };
        const QRectF bar = barOf(point.asked);
        const bool isAsked = point.workers == chart_->asked.workers;
        fillRounded(painter, bar, withAlpha(theme().accent, isAsked ? 1 : 0.35), 3);
        // The outline is the rate without the changes.
        if (point.unchanged.batchNs != point.asked.batchNs)
            strokeRounded(painter, barOf(point.unchanged), theme().muted, 3);
        const double rate = 1e9 / point.asked.batchNs;
        const QRectF line(column.left(), plot.bottom(), pitch, lineHeight);
        drawTextIfItFits(painter, line.translated(0, -bar.height() - lineHeight),
                         QString::number(rate, 'f',
                                         rate < 1     ? 2
                                         : rate < 100 ? 1
                                                      : 0),
                         Face::MonoSmall, theme().text, Qt::AlignHCenter);
        drawText(painter, line, QString::number(point.workers), Face::MonoSmall, isAsked ? theme().text : theme().muted,
                 Qt::AlignHCenter);
        const bool isRecorded = point.workers == chart_->recorded.workers;
        if (isRecorded || point.workers == chart_->cheapestWorkers) {
            drawText(painter, line.adjusted(-20, lineHeight, 20, lineHeight), isRecorded ? "now" : "enough",
                     Face::Small, isRecorded ? theme().text : theme().teal, Qt::AlignHCenter);
        }
        addHotspot({column.adjusted(0, -lineHeight, 0, lineHeight), qs(point.description),
                    changing([workers = point.workers](auto& asked) { asked.workers = workers; })});
        column.translate(pitch, 0);
    }
}

}  // namespace loaderscope::ui
