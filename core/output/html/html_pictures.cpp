#include "core/output/html/html_pictures.h"

#include "core/base/units.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline output {
namespace {

constexpr double labelsWidth = 180;
constexpr std::uint32_t paletteSize = 8;

std::string colourClass(std::uint32_t number) {
    return fmt::format("c{}", number % paletteSize);
}

/// Rows of plots, each with a label to its left. Across a plot, places run from 0 to 1.
class RowPicture {
public:
    void addRow(std::string_view label, double height) {
        constexpr std::size_t longestLabel = 26;
        top_ = bottom_ + 3;
        bottom_ = top_ + height;
        // Cut between characters.
        std::size_t length = std::min(label.size(), longestLabel);
        while (length < label.size() && (label[length] & 0xC0) == 0x80) ++length;
        text(0, top_ + 12, std::string(label.substr(0, length)) + (length < label.size() ? "…" : ""));
    }

    void box(double from, double to, std::string_view style, std::string_view tip = {}, double low = 0,
             double high = 1) {
        const double left = xOf(from);
        body_ += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" class="{}")", left,
                             yOf(high), std::max(xOf(to) - left - (xOf(to) - left > 4 ? 1 : 0), 1.5),
                             std::max(yOf(low) - yOf(high), 1.5), style);
        body_ += tip.empty() ? "/>" : fmt::format("><title>{}</title></rect>", asHtmlText(tip));
    }

    void area(const std::vector<std::uint64_t>& levels, std::uint64_t scale, std::string_view style) {
        body_ += fmt::format(R"(<path class="{}" d="M{} {:.1f})", style, labelsWidth, bottom_);
        for (const std::uint64_t level : levels)
            body_ += fmt::format(
                "V{:.1f}h1", yOf(static_cast<double>(level) / static_cast<double>(std::max<std::uint64_t>(scale, 1))));
        body_ += fmt::format(R"(V{:.1f}Z"/>)", bottom_);
    }

    void underLabel(std::string_view words, int line, std::string_view style = "muted") {
        text(0, top_ + 12 + 15 * line, words, style);
    }

    void addTimeAxis(const TimeRange& range) {
        constexpr int ticks = 6;
        addRow("", 16);
        for (int tick = 0; tick < ticks; ++tick) {
            const double place = static_cast<double>(tick) / ticks;
            box(place, place, "track");
            text(xOf(place) + 5, top_ + 12, tick == 0 && range.startNs == 0 ? "0" : formatDuration(range.timeAt(place)),
                 "muted");
        }
    }

    std::string finish(std::string_view name) const {
        return fmt::format(R"(<svg role="img" aria-label="{}" viewBox="0 0 {} {:.0f}">{}</svg>)", name,
                           labelsWidth + htmlPlotColumns + 2, bottom_ + 4, body_);
    }

private:
    static double xOf(double place) { return labelsWidth + std::clamp(place, 0.0, 1.0) * htmlPlotColumns; }
    double yOf(double level) const { return bottom_ - level * (bottom_ - top_); }
    void text(double x, double y, std::string_view words, std::string_view style = "") {
        body_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" class="{}">{}</text>)", x, y, style, asHtmlText(words));
    }

    std::string body_;
    double top_ = 0;
    double bottom_ = 0;
};

std::string legendOf(const std::vector<std::pair<std::string, std::string>>& entries) {
    std::string html = R"(<p class="legend">)";
    for (const auto& [style, name] : entries)
        html += fmt::format(R"(<span><i class="{}"></i>{}</span> )", style, asHtmlText(name));
    return html + "</p>";
}

/// It names no sample, since the page is meant for strangers and a key may be a person's name.
void drawEpoch(RowPicture& picture, const LedgerRow& row, const LedgerChart& chart) {
    const EpochDrawing& epoch = *row.drawing;
    const auto across = [&](std::uint64_t place) {
        return static_cast<double>(place) / static_cast<double>(chart.places);
    };
    picture.addRow(fmt::format("Epoch {}", epoch.number), 72);
    picture.box(0, 1, "track");
    picture.underLabel(row.count, 1);
    for (int line = 2; const LedgerNote& note : row.notes)
        picture.underLabel(note.text, line++, note.isFault ? "fault" : "muted");
    for (const LedgerMark& mark : epoch.marks) {
        const double level = 1 - static_cast<double>(mark.position) / static_cast<double>(chart.positions);
        picture.box(across(mark.place), across(mark.place) + 3.0 / htmlPlotColumns,
                    colourClass(chart.ranks.size() > 1 ? mark.rank : mark.worker.value_or(0)),
                    fmt::format("Batch {}", mark.batchNumber), level * 0.96, level * 0.96 + 0.04);
    }
    picture.addRow("", 7);
    for (std::uint64_t first = 0; const CoverageBin& bin : epoch.bins) {
        const double from = across(first);
        const double to = across(first += epoch.placesPerBin);
        if (bin.repeats > 0) picture.box(from, to, "repeat", formatCount(bin.repeats, "repeat"));
        if (bin.missing > 0) picture.box(from, to, "fault", formatCount(bin.missing) + " not delivered");
    }
}

}  // namespace

std::string asHtmlText(std::string_view text) {
    std::string escaped;
    for (const char letter : text) {
        const bool isMarkup = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
        const bool isControl = static_cast<unsigned char>(letter) < ' ' && letter != '\n' && letter != '\t';
        if (isMarkup || isControl)
            escaped += fmt::format("&#{};", isMarkup ? letter : 0xFFFD);
        else
            escaped += letter;
    }
    return escaped;
}

std::string accountPicture(const MemoryAccount& account) {
    RowPicture picture;
    std::map<MemoryRole, std::pair<std::string, std::string>> legend;
    std::uint64_t longestBytes = 1;
    for (const AccountPlace& place : account.places) longestBytes = std::max(longestBytes, place.bytes);
    for (const AccountPlace& place : account.places) {
        if (place.bytes == 0) continue;
        picture.addRow(fmt::format("{}, {}", place.name, formatBytes(place.bytes)), 20);
        double left = 0;
        for (std::size_t number = 0; number < memoryRoleCount; ++number) {
            const auto role = static_cast<MemoryRole>(number);
            const double width = static_cast<double>(place.byRole.at(number)) / static_cast<double>(longestBytes);
            if (width < 0.001) continue;
            picture.box(left, left + width, jsonNameOf(role),
                        fmt::format("{}, {}", nameOf(role), formatBytes(place.byRole.at(number))));
            left += width;
            legend[role] = {std::string(jsonNameOf(role)), std::string(nameOf(role))};
        }
    }
    std::vector<std::pair<std::string, std::string>> entries;
    entries.reserve(legend.size());
    for (const auto& [role, entry] : legend) entries.push_back(entry);
    return entries.empty() ? "" : legendOf(entries) + picture.finish("Memory by role");
}

std::string timelinePicture(const TimelineView& view) {
    if (view.loops.front().steps.empty() && view.lanes.empty()) return {};
    RowPicture picture;
    const auto draw = [&](const TimelineMark& mark, const std::string& style, const std::string& name) {
        picture.box(view.range.fractionAt(mark.startNs), view.range.fractionAt(mark.endNs), style,
                    fmt::format("{}, {}, batch {}", name, formatDuration(mark.endNs - mark.startNs), mark.batchNumber));
    };
    picture.addTimeAxis(view.range);
    if (!view.pins.empty()) picture.addRow("Findings", 16);
    for (const FindingPin& pin : view.pins) {
        const double place = std::min(view.range.fractionAt(pin.timeNs), 0.995);
        picture.box(place, place + 0.005, nameOf(pin.severity), pin.title);
    }
    for (const TimelineLoop& loop : view.loops) {
        picture.addRow(loop.name, 20);
        for (const TimelineMark& step : loop.steps) draw(step, "step", "Step");
        for (const TimelineMark& wait : loop.waits) {
            if ((wait.endNs - wait.startNs) >= view.range.spanNs / htmlPlotColumns) draw(wait, "fault", "Wait");
        }
    }
    for (const TimelineLane& lane : view.lanes) {
        picture.addRow(lane.name, 14);
        for (const TimelineMark& mark : lane.marks) draw(mark, colourClass(mark.stage), view.stageNames[mark.stage]);
    }
    std::vector<std::pair<std::string, std::string>> legend{{"step", "step"}, {"fault", "wait"}};
    for (std::uint32_t stage = 0; const std::string& name : view.stageNames)
        legend.emplace_back(colourClass(stage++), name);
    return picture.finish("Timeline") + legendOf(legend);
}

std::string memoryPicture(const TimelineView& view) {
    if (view.curves.empty()) return {};
    RowPicture picture;
    picture.addTimeAxis(view.range);
    for (const MemoryCurve& curve : view.curves) {
        picture.addRow(curve.name, 64);
        picture.underLabel("top: " + formatBytes(curve.scaleBytes), 1);
        picture.box(0, 1, "track");
        picture.area(curve.reservedBytes, curve.scaleBytes, "step");
        picture.area(curve.allocatedBytes, curve.scaleBytes, "c0");
    }
    return picture.finish("Memory") + legendOf({{"c0", "allocated"}, {"step", "reserved"}});
}

std::string ledgerPicture(const LedgerChart& chart) {
    const auto hasSamples = [](const LedgerRow& row) { return !row.drawing->marks.empty(); };
    if (std::ranges::none_of(chart.rows, hasSamples)) return {};
    RowPicture picture;
    for (const LedgerRow& row : chart.rows) drawEpoch(picture, row, chart);
    return picture.finish("Ledger") +
           legendOf({{"c0", chart.ranks.size() > 1 ? "a colour for each rank" : "a colour for each worker"},
                     {"repeat", "repeated"},
                     {"fault", "not delivered"}});
}

}  // namespace loaderscope::inline output
