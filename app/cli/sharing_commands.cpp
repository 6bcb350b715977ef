#include "app/cli/commands.h"
#include "app/cli/dataset_output.h"
#include "app/cli/run_files.h"
#include "core/base/atomic_file.h"
#include "core/output/compare/run_comparison.h"
#include "core/output/exports/exports.h"
#include "core/output/output_guard.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace loaderscope::cli {
namespace {

Result<RunProfile> profileOf(const std::filesystem::path& path) {
    LS_ASSIGN(const TraceReader trace, openRunWithProgress({path}));
    RunProfile profile = profileOfTrace(trace, path);
    if (profile.report.cutShort) printWarning(*profile.report.cutShort);
    return profile;
}

Json comparisonAsJson(const RunComparison& comparison) {
    Json json{{"findings", Json::array()}, {"caveats", comparison.caveats}};
    for (const FindingChange& change : comparison.findings) {
        json["findings"].push_back({{"change", change.fateName()},
                                    {"kind", change.kind},
                                    {"severity", nameOf(change.severity)},
                                    {"title", change.title},
                                    {"place", change.place},
                                    {"doubt", change.doubt.empty() ? Json() : Json(change.doubt)}});
    }
    for (const FigureGroup& group : comparison.groups) {
        const double divisor = group.unit == FigureGroup::Unit::Nanoseconds ? 1e9 : 1;
        const auto number = [&](std::optional<double> value) { return value ? Json(*value / divisor) : Json(); };
        Json& figures = json[group.key] = Json::array();
        for (const FigureChange& figure : group.figures)
            figures.push_back({{"name", figure.name},
                               {"before", number(figure.before)},
                               {"after", number(figure.after)},
                               {"partial", figure.isPartial}});
    }
    return json;
}

void printComparison(const RunComparison& comparison) {
    printLine(comparison.findings.empty() ? "Neither run has a finding." : "Findings");
    std::vector<std::vector<std::string>> rows;
    rows.reserve(comparison.findings.size());
    for (const FindingChange& change : comparison.findings) {
        rows.push_back({std::string(change.fateName()),
                        fmt::format("{}: {} [{}]{}", nameOf(change.severity), change.title, change.kind,
                                    change.place.empty() ? "" : ", at " + change.place)});
        if (!change.doubt.empty()) rows.push_back({"", change.doubt});
    }
    printTable(rows);
    for (const FigureGroup& group : comparison.groups) {
        if (group.figures.empty()) continue;
        printLine("\n" + group.title);
        rows.clear();
        for (const FigureChange& figure : group.figures) {
            rows.push_back({fmt::format("{:>10} → {:>10}  {:>6}", group.text(figure.before), group.text(figure.after),
                                        FigureGroup::changeText(figure)),
                            figure.label()});
        }
        printTable(rows);
    }
    for (const std::string& caveat : comparison.caveats) printLine("\n" + caveat);
}

}  // namespace

Result<ExitStatus> compareTraces(const Invocation& call) {
    LS_ASSIGN(const RunProfile before, profileOf(call.path));
    LS_ASSIGN(const RunProfile after, profileOf(call.morePaths.front()));
    const RunComparison comparison = compareRuns(before, after);
    call.json ? printJson(comparisonAsJson(comparison)) : printComparison(comparison);
    return AllWell;
}

Result<ExitStatus> exportTrace(const Invocation& call) {
    if (call.batch && call.exportFormat != "dot")
        return fail(
            {.cause = "--batch is only for --to dot", .fix = "leave it out; the other forms hold the whole run"});
    LS_TRY(checkNotARun(call.output));
    LS_ASSIGN(TraceReader trace, openRunWithProgress(pathsIn(call)));
    std::optional<Error> cutShort = whyIncomplete(trace, call.path);
    if (call.exportFormat == "dot") {
        RunIndex run(std::move(trace));
        LS_ASSIGN(const std::string dot, ownershipAsDot(run, call.batch));
        LS_TRY(writeFileAtomically(call.output, asBytes(dot)));
        if (run.damage()) cutShort = run.damage();
    } else {
        const auto write = call.exportFormat == "sqlite" ? exportToSqlite : exportToPerfetto;
        LS_ASSIGN(const Report report, write(trace, call.path, call.output));
        cutShort = report.cutShort;
    }
    if (cutShort) printWarning(*cutShort);
    return AllWell;
}

}  // namespace loaderscope::cli
