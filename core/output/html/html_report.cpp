#include "core/findings/evidence/loader_groups.h"
#include "core/output/account_report.h"
#include "core/output/exports/exports.h"
#include "core/output/html/html_pictures.h"
#include "core/output/text_report.h"
#include "core/views/memory/owner_history.h"
#include "core/views/memory/owner_list.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline output {
namespace {

constexpr const char* pageHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --page: #f4f5f7; --card: #fff; --text: #1d2330; --muted: #5d6678; --track: #eceef2;
  --step: #b8c9e6; }
@media (prefers-color-scheme: dark) { :root { --page: #14171d; --card: #1d212a; --text: #e4e8f0; --muted: #98a1b3;
  --track: #272c38; --step: #3a4d6e; } }
body { background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif; max-width: 1080px;
  margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere; }
section { background: var(--card); border-radius: 8px; padding: .6em 1.4em 1em; margin: 1em 0; }
section.finding { border-left: 5px solid var(--colour); } section.effect { margin-left: 2.5em; }
h1 { font-size: 1.6em; } h2 { font-size: 1.1em; } small, th, .legend { color: var(--muted); font-weight: normal; }
th { text-align: left; padding-right: 2em; } pre { white-space: pre-wrap; font-size: 13px; }
svg { width: 100%; font-size: 12px; } svg * { fill: var(--colour, var(--text)); }
.legend { font-size: 13px; } .legend span { margin-right: 1em; white-space: nowrap; }
.legend i { display: inline-block; width: 10px; height: 10px; margin-right: 5px; background: var(--colour); }
.error, .fault { --colour: #e0505a; } .warning, .repeat { --colour: #e0a030; } .note, .c0 { --colour: #4a8fe0; }
.muted { --colour: var(--muted); } .track { --colour: var(--track); } .step { --colour: var(--step); }
.c1 { --colour: #2fb39a; } .c2 { --colour: #a078e0; } .c3 { --colour: #c9b458; } .c4 { --colour: #5fc0dd; }
.c5 { --colour: #d07fb0; } .c6 { --colour: #86b050; } .c7 { --colour: #8790a5; }
.owners td { white-space: pre; padding-right: 2em; }
.dataset { --colour: #2fb39a; } .batches { --colour: #4a8fe0; } .parameters { --colour: #a078e0; }
.gradients { --colour: #d07fb0; } .optimizer { --colour: #e0a030; } .activations { --colour: #6cbf72; }
.variables { --colour: #d2703c; } .libraries { --colour: #6b7686; } .files { --colour: #5fc0dd; }
.allocator { --colour: var(--track); } .unknown { --colour: #a59c7c; }
</style>
)";

std::string findingAsHtml(const Finding& finding, const Catalog& catalog) {
    const std::string cause = finding.cause.empty() ? "" : ", as a result of " + finding.cause;
    std::string html =
        fmt::format("<section class=\"finding {0}{1}\"><h2>{2} <small>{0}: {3}</small></h2><p>{4}</p><table>",
                    nameOf(finding.severity), cause.empty() ? "" : " effect", asHtmlText(finding.title),
                    asHtmlText(finding.kind + cause), asHtmlText(finding.message));
    for (const auto& [label, value] : finding.figures)
        html += fmt::format("<tr><th>{}</th><td>{}</td></tr>", asHtmlText(label), asHtmlText(value));
    return html + fmt::format("</table><pre>{}</pre><p><b>Fix:</b> {}.</p></section>\n",
                              asHtmlText(sitesText(finding, catalog)), asHtmlText(finding.fix));
}

std::string sectionOf(const std::string& heading, const std::string& picture) {
    return picture.empty() ? "" : fmt::format("<section><h2>{}</h2>{}</section>\n", heading, picture);
}

std::string summaryOf(const Report& report) {
    const std::string text = closingText(report);
    return text.substr(std::min(text.find_first_not_of('\n'), text.size()));
}

/// Moves the cursor to the GPU's peak, or else to the host's.
std::string ownersAsHtml(RunIndex& run) {
    const MemoryPeaks peaks = run.hasOwners() ? queryPeaks(run) : MemoryPeaks();
    const std::optional<Sequence> peak = peaks.onGpu ? peaks.onGpu : peaks.onHost;
    if (!peak) return "";
    run.moveTo(*peak);
    const MemoryAccount& account = run.owners().account;
    std::string html = fmt::format("<p>{}. {}</p>{}<table>", asHtmlText(summaryOfAccount(account)),
                                   asHtmlText(noteOnAccount(run, account)), accountPicture(account));
    for (const char* cell = "th"; const std::vector<std::string>& row : ownerTable(account)) {
        html += "<tr>";
        for (const std::string& text : row) html += fmt::format("<{0}>{1}</{0}>", cell, asHtmlText(text));
        html += "</tr>";
        cell = "td";
    }
    return sectionOf(
        fmt::format("Who holds the memory <small>at the {} peak</small>", peaks.onGpu ? "GPU's" : "host's"),
        "<div class=\"owners\">" + html + "</table></div>");
}

/// Those of loaders with a finding come first.
std::string ledgersAsHtml(const RunIndex& run, const Verdict& verdict) {
    constexpr std::size_t mostLedgers = 4;
    std::vector<LoaderId> loaders;
    const auto add = [&](LoaderId loader) {
        const LoaderId group = run.loaders()[loader].group;
        if (group != LoaderId::None && loaders.size() < mostLedgers && std::ranges::count(loaders, group) == 0)
            loaders.push_back(group);
    };
    for (const Finding& finding : verdict.findings) add(finding.loader);
    for (const auto& [id, loader] : run.catalog().loaders) add(id);
    std::string html;
    for (const LoaderId loader : loaders) {
        const LedgerChart chart = LedgerCharts().query(run, verdict, BatchId::None, loader);
        html += sectionOf(fmt::format("Samples of {} <small>each by its place across, in the order of delivery "
                                      "downwards</small>",
                                      asHtmlText(chart.loader)),
                          ledgerPicture(chart));
    }
    return html;
}

}  // namespace

std::string reportAsHtml(const Report& report, RunIndex& run) {
    run.catchUp();
    run.judgeMore();
    run.moveTo(run.history().head().sequence);
    run.indexAroundCursor();
    const TimeRange range{0, std::max<std::int64_t>(report.durationNs, 1)};
    const TimelineView timeline = queryTimeline(run, report.verdict, range, htmlPlotColumns);

    const std::string title = asHtmlText(report.catalog.source.title);
    const std::string warning = report.cutShort ? "warning: " + report.cutShort->message() : "";
    std::string html =
        pageHead + fmt::format("<title>{0} – Loaderscope</title></head><body>\n<h1>{0} <small>Loaderscope "
                               "report</small></h1><pre>{1}</pre>\n",
                               title, asHtmlText(openingText(report) + warning));
    for (const Finding& finding : report.verdict.findings) html += findingAsHtml(finding, report.catalog);
    html += sectionOf("Summary", fmt::format("<pre>{}</pre>", asHtmlText(summaryOf(report))));
    html += sectionOf("Timeline", timelinePicture(timeline)) + sectionOf("Memory", memoryPicture(timeline));
    const std::string ledgers = ledgersAsHtml(run, report.verdict);
    return html + ownersAsHtml(run) + ledgers + "</body></html>\n";
}

}  // namespace loaderscope::inline output
