#include "core/output/text_report.h"

#include "core/base/units.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline output {
namespace {

constexpr std::size_t lineWidth = 100;
constexpr std::size_t maxCallers = 2;

/// Breaks at spaces. Later lines are indented as far as `lead` reaches.
std::string wrapped(std::string_view lead, std::string_view text) {
    std::string lines(lead);
    std::size_t column = lead.size();
    while (!text.empty()) {
        std::string_view word = text.substr(0, text.find(' ', 1));
        text.remove_prefix(word.size());
        if (column > lead.size() && column + word.size() > lineWidth) {
            lines += '\n' + std::string(lead.size(), ' ');
            column = lead.size();
            word.remove_prefix(1);
        }
        lines += word;
        column += word.size();
    }
    return lines + '\n';
}

std::string placeOf(const StackFrame& frame) {
    if (frame.file.empty()) return frame.function;
    return fmt::format("{}:{}{}{}", frame.file, frame.line, frame.function.empty() ? "" : ", in ", frame.function);
}

/// Without its indentation; empty if the trace does not have it.
std::string quotedLine(const StackFrame& frame, const Catalog& catalog) {
    std::string_view line = catalog.sourceLine(frame.file, frame.line);
    line = line.substr(std::min(line.find_first_not_of(" \t"), line.size()), 2 * lineWidth);
    return line.empty() ? "" : fmt::format("  {:>5} | {}\n", frame.line, line);
}

/// Only the user's code is worth quoting: the built-in loader's lines are not theirs to change.
const StackFrame* userFrameOf(const FindingSite& site, const Catalog& catalog) {
    const StackFrame* frame = catalog.site(site.at.stack);
    return frame && frame->isUser ? frame : nullptr;
}

std::string siteText(const FindingSite& site, const Catalog& catalog) {
    const StackFrame* blamed = userFrameOf(site, catalog);
    if (!blamed) return {};
    std::string text =
        fmt::format("\n  {}{} {}\n", site.role, site.role.ends_with(" in") ? "" : " at", placeOf(*blamed)) +
        quotedLine(*blamed, catalog);
    std::size_t callers = 0;
    for (const StackFrame& frame : catalog.frames(site.at.stack)) {
        if (&frame > blamed && frame.isUser && callers++ < maxCallers)
            text += fmt::format("          called from {}\n", placeOf(frame));
    }
    return text;
}

std::string headOf(const Finding& finding) {
    return fmt::format("{}: {} [{}]\n", nameOf(finding.severity), finding.title, finding.kind);
}

std::string headAndMessage(const Finding& finding) {
    return headOf(finding) + wrapped("  ", finding.message);
}

std::string findingText(const Finding& finding, const Catalog& catalog) {
    std::string text = headAndMessage(finding);
    std::size_t labelWidth = 0;
    for (const FindingFigure& figure : finding.figures) labelWidth = std::max(labelWidth, figure.label.size());
    if (!finding.figures.empty()) text += '\n';
    for (const auto& [label, value] : finding.figures)
        text += fmt::format("    {:<{}}  {}\n", label, labelWidth, value);
    return text + sitesText(finding, catalog) + '\n' + wrapped("  fix: ", finding.fix);
}

/// Empty if the run ended well.
std::string earlyEndText(const Catalog& catalog) {
    if (catalog.failure) return wrapped("The run ended early: ", catalog.failure->message + '.');
    if (catalog.stop && catalog.stop->timedOut) return "The program was stopped at its time limit.\n";
    if (catalog.exit && catalog.exit->signal)
        return fmt::format("The program was ended by signal {}.\n", *catalog.exit->signal);
    if (!catalog.exit || catalog.exit->exitCode.value_or(0) == 0) return {};
    if (catalog.source.kind == recordedBlockKind) return "An exception ended the block.\n";
    return fmt::format("The program exited with status {}.\n", *catalog.exit->exitCode);
}

std::string noticesText(const Report& report) {
    const Catalog& catalog = report.catalog;
    std::string text;
    // The built-in loader is asked to play one rank, so only a merged run of it can lack any.
    const bool wantsAllRanks =
        catalog.measured(Evidence::Processes) || !catalog.attribute(mergedTracesAttribute).empty();
    if (const std::vector<std::uint32_t> ranks = catalog.missingRanks(); wantsAllRanks && !ranks.empty()) {
        text += wrapped("notice: ", fmt::format("no loader of {} is here, so nothing is said of {} samples; name the "
                                                "traces of all ranks together",
                                                formatNumbered("rank", ranks), ranks.size() == 1 ? "its" : "their"));
    }
    // The closing words give that one.
    const std::string whyNoLoader = catalog.whyNoLoader();
    for (const std::string& notice : catalog.noticesAndGaps()) {
        if (notice != whyNoLoader) text += wrapped("notice: ", notice);
    }
    if (catalog.firstLoss && !report.cutShort)
        text += wrapped("notice: ", "events are missing: " + catalog.firstLoss->reason);
    if (catalog.summarised.events > 0)
        text += wrapped("notice: ", catalog.whatWasThinned() + ". The findings were made from all events");
    return text;
}

/// An effect is set in beneath its cause.
std::string underItsCause(const Finding& finding, const std::string& text) {
    if (finding.cause.empty()) return text;
    std::string indented = fmt::format("    as a result of {}:\n", finding.cause);
    for (std::string_view rest = text; !rest.empty();) {
        const std::string_view line = rest.substr(0, rest.find('\n') + 1);
        indented.append(line.size() > 1 ? 4 : 0, ' ').append(line);
        rest.remove_prefix(line.size());
    }
    return indented;
}

std::string hotLinesText(const Report& report) {
    constexpr std::uint64_t leastSamples = 30;
    constexpr double leastShare = 0.05;
    const LoadProfile profile = report.loading.profile();
    if (profile.total().samples < leastSamples) return {};
    std::string text =
        fmt::format("Where loading spends its time, from {}:\n", formatCount(profile.total().samples, "sampled stack"));
    for (const HotLine& line : profile.hotLines(report.catalog)) {
        if (line.share < leastShare) break;
        text += fmt::format("  {:>4}  {} ({})\n", formatPercent(line.share), placeOf(*line.frame), line.time.split());
    }
    return text + '\n';
}

/// The built-in loader's lines are not the user's, and many ranks are much alike.
std::string gpuPeaksText(const Report& report) {
    constexpr std::size_t mostGpus = 8;
    if (!report.catalog.isSnapshot() && !report.catalog.measured(Evidence::Processes)) return {};
    std::string text;
    std::size_t shown = 0;
    for (const auto& [space, peak] : report.gpuPeaks) {
        if (shown++ == mostGpus) return text + "`--json` has the other GPUs.\n\n";
        text += fmt::format("{} held {} at its peak, and reserved at most {}.\n", report.catalog.space(space)->name,
                            formatBytes(peak.bytes), formatBytes(peak.mostReservedBytes));
        for (const GpuPeak::Share& share : peak.largest) {
            const StackFrame* site = report.catalog.site(share.stack);
            text += fmt::format("  {:>10}  {}\n", formatBytes(share.bytes),
                                site ? placeOf(*site) : "no stack was recorded");
        }
        text += '\n';
    }
    return text;
}

/// Nobody expects a snapshot to tell of anything but GPU memory.
std::string limitsOfSnapshot(const Verdict& verdict) {
    std::string text = "A snapshot holds only GPU memory, and `loaderscope record` sees the rest.";
    for (const NotMeasured& entry : verdict.notMeasured) {
        if (entry.kind.starts_with("gpu-")) text += fmt::format(" It cannot show {}: {}.", entry.kind, entry.reason);
    }
    return wrapped("", text);
}

/// Kinds with the same reason share an entry.
std::string listOfKinds(std::string_view heading, std::span<const NotMeasured> kinds) {
    std::vector<NotMeasured> byReason;
    for (const NotMeasured& entry : kinds) {
        const auto same = std::ranges::find(byReason, entry.reason, &NotMeasured::reason);
        if (same == byReason.end())
            byReason.push_back(entry);
        else
            same->kind += ", " + entry.kind;
    }
    std::string text = byReason.empty() ? "" : fmt::format("{}:\n", heading);
    for (const NotMeasured& entry : byReason) text += wrapped("  - ", entry.kind + ": " + entry.reason);
    return text;
}

std::string limitsOfRun(const Verdict& verdict) {
    std::vector<NotMeasured> partly;
    partly.reserve(verdict.partlyMeasured.size());
    for (const PartlyMeasured& entry : verdict.partlyMeasured) partly.push_back({entry.kind, entry.whyWithShare()});
    return listOfKinds("Partly measured", partly) + listOfKinds("Not measured", verdict.notMeasured);
}

std::string tally(const Report& report) {
    std::string counts;
    for (const Severity severity : {Severity::Error, Severity::Warning, Severity::Note}) {
        const auto count = std::ranges::count(report.verdict.findings, severity, &Finding::severity);
        if (count > 0)
            counts += (counts.empty() ? "" : ", ") + formatCount(static_cast<std::uint64_t>(count), nameOf(severity));
    }
    if (const std::string why = report.catalog.whyNoLoader(); !why.empty()) {
        std::string text = wrapped("", fmt::format("No loader was seen, so loading was not checked: {}.", why));
        text.pop_back();
        return counts.empty() ? text : fmt::format("{}\n{} in the rest of the program.", text, counts);
    }
    if (counts.empty()) counts = "No findings";
    if (report.cutShort) counts += " in the part of the trace that could be read";
    if (report.catalog.isSnapshot()) return counts + '.';
    const std::size_t partly = report.verdict.partlyMeasuredKinds();
    return fmt::format("{}; {} not measured{}.", counts, formatCount(report.verdict.notMeasured.size(), "kind"),
                       partly == 0 ? "" : fmt::format(", and {} only in part", partly));
}

}  // namespace

std::string sitesText(const Finding& finding, const Catalog& catalog) {
    std::string text;
    for (const FindingSite& site : finding.sites) text += siteText(site, catalog);
    return text;
}

std::string openingText(const Report& report) {
    const event::SourceDeclared& source = report.catalog.source;
    const std::string_view merged = report.catalog.attribute(mergedTracesAttribute);
    std::string text = source.title.empty() ? "" : fmt::format("{} ({}): ", source.title, source.kind);
    text += fmt::format("{} and {}{}{}\n", formatCount(report.batches, "batch", "batches"),
                        formatCount(report.events, "event"),
                        report.catalog.hasClock() ? " in " + formatDuration(report.durationNs) : ", with no times",
                        merged.empty() ? "" : fmt::format(", merged from {} traces", merged));
    return text + earlyEndText(report.catalog) + noticesText(report);
}

std::string closingText(const Report& report) {
    const std::string limits =
        report.catalog.isSnapshot() ? limitsOfSnapshot(report.verdict) : limitsOfRun(report.verdict);
    return hotLinesText(report) + gpuPeaksText(report) + limits + '\n' + tally(report);
}

std::string fullText(const Report& report) {
    std::string text = openingText(report) + '\n';
    for (const Finding& finding : report.verdict.findings)
        text += underItsCause(finding, findingText(finding, report.catalog)) + '\n';
    return text + closingText(report);
}

std::string shortText(const Finding& finding, const Catalog& catalog) {
    std::string lines = headAndMessage(finding);
    if (const StackFrame* frame = finding.sites.empty() ? nullptr : userFrameOf(finding.sites[0], catalog))
        lines += fmt::format("  at {}\n", placeOf(*frame)) + quotedLine(*frame, catalog);
    return underItsCause(finding, lines + wrapped("  fix: ", finding.fix));
}

std::string shortText(const Report& report) {
    std::string text;
    for (const Finding& finding : report.verdict.findings) text += shortText(finding, report.catalog);
    return text + noticesText(report) + tally(report);
}

std::string shortestText(const Report& report) {
    constexpr std::size_t mostFindings = 4;
    const std::vector<Finding>& findings = report.verdict.findings;
    std::string text;
    for (std::size_t index = 0; index < std::min(findings.size(), mostFindings); ++index)
        text += index == 0 ? shortText(findings[0], report.catalog) : headOf(findings[index]);
    return text + tally(report);
}

}  // namespace loaderscope::inline output
