#include "ui/batches/lines_card.h"

#include "ui/widgets/chip.h"
#include "ui/widgets/menu_fields.h"
#include "ui/widgets/page_choice.h"

#include <QMenu>

namespace loaderscope::ui {
namespace {

QColor colourOf(ThreadActivity activity) {
    const std::array<QColor, ElapsedTime::activities> colours{theme().warning, theme().accent, theme().fault,
                                                              theme().teal, theme().muted};
    return withAlpha(colours.at(static_cast<std::size_t>(activity)), 0.5);
}

}  // namespace

LinesCard::LinesCard(Workbench& workbench, const PageChoice& pages)
    : RunView(workbench, "Time by line", Backdrop::Card), stage_(new Chip("Stage")),
      scope_(new Chip("Whole run or one sample",
                      [this] { this->workbench().askLines({question_.stage, !question_.isOfWholeRun}); })) {
    auto* stages = new QMenu(this);
    fillWhenShown(*stages, [this](QMenu& menu) {
        const auto add = [&](const QString& label, const std::string& stage) {
            addChoice(menu, label, question_.stage == stage,
                      [this, stage] { this->workbench().askLines({stage, question_.isOfWholeRun}); });
        };
        add("All stages", "");
        if (!shownRun() || !shownRun()->batches.lines) return;
        for (const std::string& stage : shownRun()->batches.lines->stages) add(qs(stage), stage);
    });
    stage_->setMenu(stages);
    addHeaderWidget(scope_);
    addHeaderWidget(stage_);
    addHeaderWidget(pages.makeChips());
}

void LinesCard::present(const ViewStatePointer& viewState) {
    const std::optional<LineTimes>& lines = viewState->run->batches.lines;
    if (lines) question_ = lines->question;
    stage_->setLabel(question_.stage.empty() ? "All stages" : qs(question_.stage));
    stage_->setActive(!question_.stage.empty());
    scope_->setVisible(lines && lines->slowSample);
    if (lines && lines->slowSample) scope_->setLabel(QString("Sample %1 alone").arg(*lines->slowSample));
    scope_->setActive(!question_.isOfWholeRun);
    RunView::present(viewState);
}

double LinesCard::paintRun(QPainter& painter, const QRectF& area, const RunViewState& run) {
    constexpr double headHeight = 26;
    const std::optional<LineTimes>& lines = run.batches.lines;
    setComplete(lines.has_value());
    if (!lines || lines->boxes.empty()) {
        drawHint(painter, area,
                 !lines ? "Reading the run…"
                 : question_.stage.empty()
                     ? "No stack was sampled while a batch was loaded: loading took too little time."
                     : "No stack was sampled in this stage: it took too little time, or ran outside the loader.");
        return 0;
    }
    std::vector<LegendEntry> legend;
    const ElapsedTime& total = lines->boxes.front().time;
    for (std::size_t number = 0; number < ElapsedTime::activities; ++number) {
        const auto activity = static_cast<ThreadActivity>(number);
        if (total.ns(activity) > total.totalNs() / 100)
            legend.push_back({qs(formatPercent(total.ns(activity) / total.totalNs())) + " " + qs(nameOf(activity)),
                              colourOf(activity)});
    }
    const QRectF head(area.topLeft(), QSizeF(area.width(), 20));
    const double legendWidth = drawLegend(painter, head.adjusted(head.width() / 2, 0, 0, 0), legend);
    drawText(painter, head.adjusted(0, 0, -legendWidth - 10, 0), qs(lines->summary), Face::Small, theme().muted);
    addHotspot({head, qs(lines->summary)});

    const double rows = std::ranges::max(lines->boxes, {}, &TimeBox::depth).depth + 1;
    const double pitch = std::clamp(std::floor((area.height() - headHeight) / rows), 19.0, 34.0);
    for (const TimeBox& box : lines->boxes) {
        const QRectF place(area.left() + area.width() * box.offset, area.top() + headHeight + pitch * box.depth,
                           std::max(1.0, area.width() * box.share - 1), pitch - 2);
        if (isShown(place)) paintBox(painter, place, box, box.place && box.place == lines->place);
    }
    return headHeight + pitch * rows;
}

void LinesCard::paintBox(QPainter& painter, const QRectF& area, const TimeBox& box, bool isChosen) {
    painter.setOpacity(box.isUser ? 1 : 0.45);
    double left = area.left();
    for (std::size_t number = 0; number < ElapsedTime::activities; ++number) {
        const double width = area.width() * box.time.byActivity.at(number) / box.time.totalNs();
        painter.fillRect(QRectF(left, area.top(), width, area.height()), colourOf(static_cast<ThreadActivity>(number)));
        left += width;
    }
    painter.setOpacity(1);
    if (isChosen) strokeRounded(painter, area, theme().text, 2, 1.5);
    const QString share = qs(formatPercent(box.share));
    if (const QRectF room = area.adjusted(6, 0, -4, 0); room.width() > 24)
        drawText(painter, room, share + "  " + qs(box.label), Face::MonoSmall, theme().text);
    Hotspot hotspot{area, qs(box.label) + ": " + share + " of the time; " + qs(box.time.split()) + "."};
    if (box.place) {
        hotspot.name += " Click for its source.";
        hotspot.activate = [this, place = box.place] {
            workbench().askLines({question_.stage, question_.isOfWholeRun, place});
        };
    }
    addHotspot(std::move(hotspot));
}

}  // namespace loaderscope::ui
