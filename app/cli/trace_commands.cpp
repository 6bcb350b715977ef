#include "app/cli/commands.h"
#include "app/cli/run_files.h"
#include "app/cli/terminal.h"
#include "core/base/atomic_file.h"
#include "core/output/exports/exports.h"
#include "core/output/json_report.h"
#include "core/output/output_guard.h"
#include "core/output/text_report.h"
#include "core/sources/snapshot/importer.h"
#include "core/trace/file/trace_reader.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace loaderscope::cli {
namespace {

/// Warns if it is cut or damaged, and returns the keys that both commands print.
Json summarise(const Report& report, const TraceReader& trace) {
    Json json{{"format", report.catalog.isSnapshot() ? "pytorch-snapshot" : "lstrace"},
              {"version", trace.version()},
              {"source", report.catalog.source.kind},
              {"title", report.catalog.source.title},
              {"events", report.events},
              {"batches", report.batches},
              {"seconds", static_cast<double>(report.durationNs) / 1e9},
              {"complete", !report.cutShort}};
    if (report.cutShort) {
        printWarning(*report.cutShort);
        json["warning"] = report.cutShort->message();
    }
    return json;
}

Json memoryAsJson(const Report& report) {
    Json spaces = Json::array();
    for (const auto& [id, usage] : report.usage) {
        const event::SpaceDeclared* declared = report.catalog.space(id);
        if (!declared) continue;
        Json& space = spaces.emplace_back(Json{{"name", declared->name},
                                               {"allocated_bytes", usage.allocatedBytes},
                                               {"reserved_bytes", usage.reservedBytes}});
        if (!declared->uuid.empty()) space["uuid"] = declared->uuid;
        if (usage.deviceUsedBytes) space["device_used_bytes"] = *usage.deviceUsedBytes;
    }
    return spaces;
}

/// Whoever names a severity is gating a job, which must not pass on the strength of events that nobody saw.
bool failsGate(const Report& report, std::string_view failOn) {
    if (failOn.empty()) return report.hasProblems();
    for (const Severity least : {Severity::Error, Severity::Warning, Severity::Note}) {
        if (nameOf(least) != failOn) continue;
        const bool lacksEvents = report.cutShort || (report.catalog.firstLoss && !report.catalog.isSnapshot());
        if (lacksEvents) printNote("The status is 1, since a part of the run is missing and --fail-on was given.");
        return lacksEvents || report.hasProblems(least);
    }
    return report.hasProblems(std::nullopt);
}

}  // namespace

Result<ExitStatus> describeTrace(const Invocation& call) {
    LS_ASSIGN(TraceReader trace, openRunWithProgress({call.path}));
    const Report report = reportOnTrace(trace, call.path);
    Json summary = summarise(report, trace);
    if (call.json) {
        summary["memory"] = memoryAsJson(report);
        printJson(summary);
        return AllWell;
    }
    const auto row = [](std::string_view label, std::string_view value) {
        printLine(fmt::format("{:<10}{}", label, value));
    };
    const event::SourceDeclared& source = report.catalog.source;
    row("Format", fmt::format("Loaderscope trace, version {}", trace.version()));
    if (!source.kind.empty()) row("Source", fmt::format("{} ({})", source.title, source.kind));
    row("Events", formatCount(report.events));
    row("Batches", formatCount(report.batches));
    row("Duration", report.catalog.hasClock() ? formatDuration(report.durationNs) : "not recorded");
    row("Complete", report.cutShort ? "no" : "yes");
    if (!report.verdict.findings.empty())
        row("Findings", fmt::format("{}; `loaderscope report` explains them", report.verdict.findings.size()));
    return AllWell;
}

Result<ExitStatus> reportFindings(const Invocation& call) {
    LS_TRY(checkNotARun(call.html));
    LS_ASSIGN(TraceReader trace, openRunWithProgress(pathsIn(call)));
    const Report report = reportOnTrace(trace, call.path);
    Json json = summarise(report, trace);
    if (!call.html.empty()) {
        RunIndex run(std::move(trace));
        LS_TRY(writeFileAtomically(call.html, asBytes(reportAsHtml(report, run))));
    }
    if (call.json) {
        addFindings(report, json);
        printJson(json);
    } else {
        printLine(fullText(report));
    }
    return failsGate(report, call.failOn) ? ProblemsFound : AllWell;
}

}  // namespace loaderscope::cli
