#include "core/report/run_comparison.h"

#include "core/base/units.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>

namespace loaderscope {
namespace {

using Fate = FindingChange::Fate;
using Figures = std::map<std::string, double>;

std::vector<FindingChange> findingsOf(const Report& report, Fate fate) {
    std::vector<FindingChange> findings;
    for (const Finding& finding : report.verdict.findings) {
        const StackId blamed = finding.sites.empty() ? StackId::None : finding.sites.front().at.stack;
        const StackFrame* frame = report.catalog.site(blamed);
        findings.push_back({fate, finding.kind, finding.severity, finding.title,
                            frame && frame->isUser ? lastingNameOf(report.catalog, blamed) : ""});
    }
    return findings;
}

std::vector<FindingChange> compareFindings(const Report& before, const Report& after) {
    std::vector<FindingChange> changes = findingsOf(after, Fate::Came);
    for (FindingChange& old : findingsOf(before, Fate::Went)) {
        const auto same = std::ranges::find_if(changes, [&](const FindingChange& other) {
            return other.fate == Fate::Came && other.kind == old.kind && other.place == old.place;
        });
        if (same != changes.end()) {
            same->fate = Fate::Stayed;
            continue;
        }
        if (std::ranges::count(after.verdict.notMeasured, old.kind, &NotMeasured::kind) > 0) old.fate = Fate::Unjudged;
        changes.push_back(std::move(old));
    }
    std::ranges::stable_sort(changes, {}, &FindingChange::fate);
    return changes;
}

std::vector<FigureChange> sideBySide(const Figures& before, const Figures& after) {
    std::map<std::string, FigureChange> byName;
    for (const auto& [name, value] : before) byName[name].before = value;
    for (const auto& [name, value] : after) byName[name].after = value;
    std::vector<FigureChange> figures;
    figures.reserve(byName.size());
    for (const auto& [name, figure] : byName) figures.push_back({name, figure.before, figure.after});
    return figures;
}

std::vector<FigureChange> mostChanged(std::vector<FigureChange> figures) {
    constexpr std::size_t mostListed = 10;
    std::ranges::stable_sort(figures, std::greater(), [](const FigureChange& figure) {
        const double before = figure.before.value_or(0);
        return std::pair(std::abs(figure.after.value_or(0) - before), before);
    });
    figures.resize(std::min(figures.size(), mostListed));
    return figures;
}

}  // namespace

std::string_view FindingChange::fateName() const {
    constexpr std::string_view names[] = {"came", "went", "stayed", "not measured"};
    return names[static_cast<std::size_t>(fate)];
}

std::string FigureGroup::text(std::optional<double> value) const {
    if (!value) return "–";
    const auto whole = static_cast<std::uint64_t>(std::clamp(*value, 0.0, 9e18));
    if (unit == Unit::Nanoseconds) return formatDuration(static_cast<std::int64_t>(whole));
    return unit == Unit::Bytes ? formatBytes(whole) : formatCount(whole);
}

std::string FigureGroup::changeText(const FigureChange& figure) {
    if (!figure.before || !figure.after) return {};
    if (figure.before == figure.after) return "same";
    if (*figure.before <= 0) return {};
    const double ratio = *figure.after / *figure.before;
    if (ratio > 0.99 && ratio < 1.01) return "<1%";
    return ratio >= 2 ? fmt::format("{:.1f}×", ratio) : fmt::format("{:+.0f}%", 100 * (ratio - 1));
}

RunComparison compareRuns(const RunProfile& before, const RunProfile& after) {
    using Unit = FigureGroup::Unit;
    const auto timesOf = [](const RunProfile& run) {
        Figures times = run.loopNs;
        times["Duration"] = static_cast<double>(run.report.durationNs);
        return times;
    };
    const auto countsOf = [](const Report& run) { return Figures{{"Batches", static_cast<double>(run.batches)}}; };
    return {.findings = compareFindings(before.report, after.report),
            .groups = {{"counts", "Work", Unit::Count, sideBySide(countsOf(before.report), countsOf(after.report))},
                       {"times", "Times", Unit::Nanoseconds, sideBySide(timesOf(before), timesOf(after))},
                       {"stages", "Stages, for each batch", Unit::Nanoseconds,
                        mostChanged(sideBySide(before.stageNs, after.stageNs))},
                       {"memory_peaks", "Memory at its peak", Unit::Bytes,
                        mostChanged(sideBySide(before.peakBytes, after.peakBytes))},
                       {"sites", "Most held by a function's blocks", Unit::Bytes,
                        mostChanged(sideBySide(before.siteBytes, after.siteBytes))}}};
}

}  // namespace loaderscope
