#include "core/output/compare/run_comparison.h"

#include "core/base/units.h"
#include "core/findings/evidence/resume_check.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>

namespace loaderscope::inline output {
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

/// What becomes of a finding that the run lacks, with the reason if it may have had it.
std::pair<Fate, std::string> absenceIn(const Report& run, const std::string& kind) {
    const Verdict& verdict = run.verdict;
    if (const auto entry = std::ranges::find(verdict.notMeasured, kind, &NotMeasured::kind);
        entry != verdict.notMeasured.end())
        return {Fate::Unjudged, entry->reason};
    if (const auto entry = std::ranges::find(verdict.partlyMeasured, kind, &PartlyMeasured::kind);
        entry != verdict.partlyMeasured.end())
        return {Fate::PartlyJudged, entry->whyWithShare()};
    if (run.cutShort) return {Fate::PartlyJudged, run.cutShort->cause};
    return {Fate::Went, ""};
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
        std::tie(old.fate, old.doubt) = absenceIn(after, old.kind);
        changes.push_back(std::move(old));
    }
    for (FindingChange& change : changes) {
        if (change.fate == Fate::Came) change.doubt = absenceIn(before, change.kind).second;
        if (!change.doubt.empty()) {
            change.doubt = fmt::format("The {} run may have had it: {}.",
                                       change.fate == Fate::Came ? "first" : "second", change.doubt);
        }
    }
    std::ranges::stable_sort(changes, {}, &FindingChange::fate);
    return changes;
}

/// The second run may have resumed from a checkpoint that the first saved.
void addResumes(const Report& before, const Report& after, RunComparison& comparison) {
    for (Checkpoints::Resume resume : after.checkpoints.resumes()) {
        const Checkpoints::Saved* saved = before.checkpoints.find(resume.checkpoint, resume.pass->declared.rank);
        if (resume.saved || !saved) continue;
        resume.saved = *saved;
        const auto [finding, whyUnjudged] = checkResume(resume, before.checkpoints);
        const std::string opening = "The second run resumes from a checkpoint of the first";
        comparison.caveats.push_back(finding
                                         ? fmt::format("{}. {} To fix it, {}.", opening, finding->message, finding->fix)
                                     : whyUnjudged.empty() ? opening + ", and no sample is repeated or skipped."
                                                           : fmt::format("{}, but {}.", opening, whyUnjudged));
        if (finding) {
            comparison.findings.insert(comparison.findings.begin(),
                                       {Fate::Came, "bad-resume", finding->severity, finding->title,
                                        lastingNameOf(after.catalog, resume.at.stack)});
        }
        return;
    }
}

std::vector<FigureChange> sideBySide(const Figures& before, const Figures& after, bool isPartial = false) {
    std::map<std::string, FigureChange> byName;
    for (const auto& [name, value] : before) byName[name].before = value;
    for (const auto& [name, value] : after) byName[name].after = value;
    std::vector<FigureChange> figures;
    figures.reserve(byName.size());
    for (const auto& [name, figure] : byName) figures.push_back({name, figure.before, figure.after, isPartial});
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

bool isThinned(const RunProfile& run) {
    return run.report.catalog.summarised.events > 0;
}

void addCaveats(std::vector<std::string>& caveats, const RunProfile& run, std::string_view which) {
    const Report& report = run.report;
    if (const std::string why = report.catalog.whyNoLoader(); !why.empty())
        caveats.push_back(fmt::format("No loader was seen in the {} run: {}.", which, why));
    if (report.cutShort)
        caveats.push_back(fmt::format("The {} run's trace stops before its end, and so do its figures.", which));
    if (!isThinned(run)) return;
    caveats.push_back(fmt::format("* Perhaps of only the start and end of the {} run, since {} of its {} are thinned; "
                                  "for the whole, record it with a larger --max-size.",
                                  which,
                                  formatDuration(static_cast<std::int64_t>(report.catalog.summarised.durationNs)),
                                  formatDuration(report.durationNs)));
}

}  // namespace

std::string_view FindingChange::fateName() const {
    constexpr std::string_view names[] = {"came", "went", "stayed", "not measured", "partly measured"};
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
    const bool isPartial = isThinned(before) || isThinned(after);
    const auto ofDetail = [&](Figures RunProfile::* figures) {
        return sideBySide(before.*figures, after.*figures, isPartial);
    };
    const auto countsOf = [](const Report& run) { return Figures{{"Batches", static_cast<double>(run.batches)}}; };
    const auto totalsOf = [](const RunProfile& run) {
        Figures totals{{"Duration", static_cast<double>(run.report.durationNs)}};
        if (run.totalWaitNs) totals["Total wait"] = *run.totalWaitNs;
        return totals;
    };
    std::vector<FigureChange> times = sideBySide(totalsOf(before), totalsOf(after));
    std::ranges::move(ofDetail(&RunProfile::loopNs), std::back_inserter(times));
    std::vector<FigureChange> peaks = mostChanged(ofDetail(&RunProfile::peakBytes));
    if (isPartial)
        peaks.insert(peaks.begin(), {"The kind that held most", before.peakOfAnyBytes, after.peakOfAnyBytes});

    RunComparison comparison{
        .findings = compareFindings(before.report, after.report),
        .groups = {
            {"counts", "Work", Unit::Count, sideBySide(countsOf(before.report), countsOf(after.report))},
            {"times", "Times", Unit::Nanoseconds, std::move(times)},
            {"stages", "Stages, for each batch", Unit::Nanoseconds, mostChanged(ofDetail(&RunProfile::stageNs))},
            {"memory_peaks", "Memory at its peak", Unit::Bytes, std::move(peaks)},
            {"owners", "Most held by an owner", Unit::Bytes,
             mostChanged(sideBySide(before.ownerBytes, after.ownerBytes))},
            {"sites", "Most held by a function's blocks", Unit::Bytes, mostChanged(ofDetail(&RunProfile::siteBytes))}}};
    addResumes(before.report, after.report, comparison);
    addCaveats(comparison.caveats, before, "first");
    addCaveats(comparison.caveats, after, "second");
    return comparison;
}

}  // namespace loaderscope::inline output
