#include "ui/memory/what_if_card.h"

#include "core/base/units.h"
#include "core/views/naming.h"
#include "ui/theme/painting.h"
#include "ui/widgets/chip.h"
#include "ui/widgets/menu_fields.h"
#include "ui/widgets/page_choice.h"

#include <QMenu>

#include <algorithm>
#include <cmath>

namespace loaderscope::ui {
namespace {

constexpr double outcomeLabelShare = 0.4;
constexpr double outcomeFigureWidth = 190;

void paintLevels(QPainter& painter, const QRectF& row, const AllocatorOutcome& outcome,
                 std::optional<std::uint64_t> capacityBytes, std::uint64_t topBytes) {
    const QRectF area = row.adjusted(row.width() * outcomeLabelShare + outcomeFigureWidth, 0, 0, 0);
    const auto heightOf = [&](std::uint64_t bytes) {
        return area.height() * static_cast<double>(bytes) / static_cast<double>(std::max<std::uint64_t>(topBytes, 1));
    };
    const auto xOf = [&](std::size_t level) {
        return std::round(area.left() + area.width() * static_cast<double>(level) /
                                            static_cast<double>(std::max<std::size_t>(outcome.levelCount, 1)));
    };
    painter.setRenderHint(QPainter::Antialiasing, false);
    painter.fillRect(area, withAlpha(theme().track, 0.5));
    for (std::size_t index = 0; index < outcome.levels.size(); ++index) {
        const auto column = [&](std::uint64_t bytes) {
            return QRectF(QPointF(xOf(index), area.bottom() - heightOf(bytes)), QPointF(xOf(index + 1), area.bottom()));
        };
        painter.fillRect(column(outcome.levels[index].reservedBytes), withAlpha(theme().teal, 0.3));
        painter.fillRect(column(outcome.levels[index].allocatedBytes), withAlpha(theme().teal, 0.8));
    }
    if (capacityBytes && *capacityBytes <= topBytes)
        painter.fillRect(QRectF(area.left(), area.bottom() - heightOf(*capacityBytes), area.width(), 1), theme().fault);
    painter.setRenderHint(QPainter::Antialiasing);
    if (outcome.stopped)
        fillHatched(painter, QRectF(QPointF(xOf(outcome.levels.size()), area.top()), area.bottomRight()),
                    withAlpha(theme().fault, 0.4));
}

}  // namespace

WhatIfCard::WhatIfCard(Workbench& workbench, const PageChoice& pages)
    : RunView(workbench, "Replay", Backdrop::Card),
      capacity_(addMenuChip("Capacity", [this](QMenu& menu) { fillCapacityMenu(menu); })),
      settings_(addMenuChip("Allocator settings", [this](QMenu& menu) { fillSettingsMenu(menu); })) {
    addHeaderWidget(pages.makeChips());
}

Chip* WhatIfCard::addMenuChip(const QString& name, std::function<void(QMenu&)> fill) {
    auto* chip = new Chip(name);
    auto* menu = new QMenu(this);
    fillWhenShown(*menu, std::move(fill));
    chip->setMenu(menu);
    addHeaderWidget(chip);
    return chip;
}

void WhatIfCard::fillCapacityMenu(QMenu& menu) {
    const auto ask = [this](std::optional<std::uint64_t> bytes) {
        workbench().askWhatIf({shown_.question.settings, bytes});
    };
    const std::optional<std::uint64_t> chosen = shown_.question.capacityBytes;
    addChoice(menu, "As in the run", !chosen, [ask] { ask(std::nullopt); });
    for (const std::uint64_t bytes : {8 * GiB, 12 * GiB, 16 * GiB, 24 * GiB, 40 * GiB, 80 * GiB})
        addChoice(menu, qs(formatBytes(bytes)), chosen == bytes, [ask, bytes] { ask(bytes); });
    addNumberField(menu, "MiB", chosen ? std::optional(*chosen / MiB) : std::nullopt, {1, 1 << 24},
                   [ask](std::uint64_t mebibytes) { ask(mebibytes * MiB); });
}

void WhatIfCard::fillSettingsMenu(QMenu& menu) {
    const AllocatorSettings now = shownSettings();
    addChoice(menu, "Compare the usual settings", !shown_.question.settings,
              [this] { workbench().askWhatIf({std::nullopt, shown_.question.capacityBytes}); });
    menu.addSeparator();
    addChoice(menu, "expandable_segments", now.expandable,
              [this] { change([](AllocatorSettings& settings) { settings.expandable = !settings.expandable; }); });
    menu.addSeparator();
    for (const std::uint32_t count : {0, 2, 4, 8, 16}) {
        addChoice(menu, count == 0 ? "No roundup_power2_divisions" : QString("roundup_power2_divisions:%1").arg(count),
                  std::ranges::count(now.divisions, count) == std::ssize(now.divisions),
                  [this, count] { change([count](AllocatorSettings& settings) { settings.divisions.fill(count); }); });
    }
    menu.addSeparator();
    const auto limitSplits = [this](std::optional<std::uint64_t> bytes) {
        change([bytes](AllocatorSettings& settings) { settings.maxSplitBytes = bytes; });
    };
    addChoice(menu, "No max_split_size_mb", !now.maxSplitBytes, [limitSplits] { limitSplits(std::nullopt); });
    addNumberField(menu, "max_split_size_mb",
                   now.maxSplitBytes ? std::optional(*now.maxSplitBytes / MiB) : std::nullopt,
                   {now.largeSegmentBytes / MiB, 1 << 24},
                   [limitSplits](std::uint64_t mebibytes) { limitSplits(mebibytes * MiB); });
}

AllocatorSettings WhatIfCard::shownSettings() const {
    const bool answered = shown_.answer && !shown_.answer->empty();
    return shown_.question.settings.value_or(answered ? shown_.answer->front().replays.front().scenario.settings
                                                      : AllocatorSettings());
}

void WhatIfCard::change(const std::function<void(AllocatorSettings&)>& edit) {
    AllocatorSettings settings = shownSettings();
    edit(settings);
    workbench().askWhatIf({settings, shown_.question.capacityBytes});
}

void WhatIfCard::present(const ViewStatePointer& viewState) {
    shown_ = viewState->run->memory->whatIf;
    const WhatIf& question = shown_.question;
    capacity_->setLabel(question.capacityBytes ? qs("Capacity: " + formatBytes(*question.capacityBytes))
                                               : "Capacity: as in the run");
    capacity_->setActive(question.capacityBytes.has_value());
    settings_->setActive(question.settings.has_value());
    RunView::present(viewState);
}

double WhatIfCard::paintRun(QPainter& painter, const QRectF& area, const RunViewState& /*run*/) {
    if (shown_.busy || !shown_.answer) setComplete(false);
    if (!shown_.answer || shown_.answer->empty()) {
        drawHint(painter, area,
                 shown_.answer
                     ? "Not measured: this run asked for no GPU memory. Record a PyTorch program on a GPU, or "
                       "open a memory snapshot."
                     : "Replaying the run's requests…");
        return 0;
    }
    painter.setOpacity(shown_.busy ? 0.55 : 1);
    double top = area.top();
    for (std::size_t index = 0; index < shown_.answer->size(); ++index)
        top = paintComparison(painter, {area.left(), top, area.width(), 20}, (*shown_.answer)[index],
                              shown_.results[index]) +
              12;
    painter.setOpacity(1);
    return top - 12 - area.top();
}

double WhatIfCard::paintComparison(QPainter& painter, QRectF line, const AllocatorComparison& comparison,
                                   const std::vector<std::string>& results) {
    const double legendWidth = drawLegend(painter, line.adjusted(line.width() * 0.62, 0, 0, 0),
                                          {{"allocated", withAlpha(theme().teal, 0.8)},
                                           {"reserved", withAlpha(theme().teal, 0.3)},
                                           {"capacity", theme().fault, LegendEntry::Swatch::Line}});
    const double used = drawText(painter, line, qs(comparison.device), Face::Strong, theme().text);
    drawText(painter, line.adjusted(used + 10, 0, -legendWidth, 0), qs(comparison.summary), Face::Small, theme().muted);

    std::uint64_t topBytes = comparison.recorded.peakReservedBytes;
    for (const Prediction& replay : comparison.replays) topBytes = std::max(topBytes, replay.peakReservedBytes);
    if (const auto capacity = comparison.replays.front().scenario.capacityBytes; capacity && *capacity < 2 * topBytes)
        topBytes = std::max(topBytes, *capacity);

    const double room = bodyRect().height() / static_cast<double>(shown_.answer->size()) - 38 -
                        18 * static_cast<double>(comparison.caveats.size());
    const double pitch = std::clamp(std::floor(room / static_cast<double>(comparison.replays.size() + 1)), 40.0, 96.0);
    QRectF row(line.left(), line.bottom() + 4, line.width(), pitch - 4);
    const auto goTo = [this](const AllocatorOutcome& outcome) -> std::function<void()> {
        if (!outcome.firstFailure) return {};
        return [this, at = outcome.firstFailure->at] { workbench().seekEvent(at); };
    };
    paintOutcome(painter, row, "As recorded", comparison.recorded, results.front(), goTo(comparison.recorded));
    paintLevels(painter, row, comparison.recorded, comparison.recordedCapacityBytes, topBytes);
    row.translate(0, pitch);
    for (std::size_t index = 0; index < comparison.replays.size(); ++index, row.translate(0, pitch)) {
        const Prediction& replay = comparison.replays[index];
        if (!isShown(row)) continue;
        paintOutcome(painter, row, (index == 0 ? "Replayed with " : "") + qs(describeReplay(comparison, replay)),
                     replay, results[index + 1], goTo(replay));
        paintLevels(painter, row, replay, replay.scenario.capacityBytes, topBytes);
    }
    double top = row.top();
    for (const std::string& caveat : comparison.caveats)
        top += drawParagraph(painter, {line.left(), top}, line.width(), qs(caveat), Face::Small, theme().muted);
    return top;
}

void WhatIfCard::paintOutcome(QPainter& painter, const QRectF& row, const QString& label,
                              const AllocatorOutcome& outcome, const std::string& result,
                              std::function<void()> activate) {
    const QRectF name(row.left(), row.center().y() - 18, row.width() * outcomeLabelShare - 10, 18);
    drawText(painter, name, label, Face::Mono, theme().text);
    QRectF verdict = name.translated(0, 18);
    if (outcome.firstFailure) {
        drawSeverity(painter, {verdict.left() + 7, verdict.center().y()}, Severity::Error);
        verdict.setLeft(verdict.left() + 20);
    }
    drawText(painter, verdict, qs(asSentence(result)), Face::Small,
             outcome.firstFailure   ? theme().fault
             : outcome.isLowerBound ? theme().warning
                                    : theme().teal);

    const QRectF figure(name.right() + 10, name.top(), outcomeFigureWidth - 10, 18);
    const QString peak = qs("peak " + formatMebibytes(outcome.peakReservedBytes) + " reserved");
    const QString counts =
        qs(formatCount(outcome.segmentAllocs, "segment") + ", " + formatCount(outcome.retries, "retry", "retries"));
    drawText(painter, figure, peak, Face::Body, theme().text);
    drawText(painter, figure.translated(0, 18), counts, Face::Small, theme().muted);
    const QString hint = activate ? " Click to go there." : "";
    addHotspot({row, label + ": " + peak + ", " + counts + ". " + qs(asSentence(result)) + hint, std::move(activate)});
}

}  // namespace loaderscope::ui
