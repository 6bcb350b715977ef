#include "app/cli/commands.h"
#include "app/cli/dataset_output.h"
#include "app/cli/stop_signal.h"
#include "core/base/units.h"
#include "core/formats/checker.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace loaderscope::cli {
namespace {

CheckReport checkWithProgressBar(const Dataset& dataset, bool checksumsOnly) {
    ProgressBar bar("Checking");
    std::stop_source stopper;
    catchStopSignals();
    const auto draw = [&](const CheckProgress& progress) {
        if (stopSignal() != 0) stopper.request_stop();
        bar.update(progress.fraction, fmt::format("{}, {} damaged", formatCount(progress.samples, "sample"),
                                                  formatCount(progress.damagedSamples)));
    };
    return loaderscope::checkDataset(dataset, {.checksumsOnly = checksumsOnly, .onProgress = draw},
                                     stopper.get_token());
}

Json notesAsJson(const std::vector<CheckNote>& notes) {
    Json list = Json::array();
    for (const CheckNote& note : notes) {
        Json& entry = list.emplace_back();
        entry["kind"] = note.kind;
        if (!note.field.empty()) entry["field"] = note.field;
        entry["file"] = note.file;
        entry["count"] = note.count;
        entry["samples"] = note.samples;
        entry["message"] = note.message;
        entry["fix"] = note.fix;
    }
    return list;
}

void printNotes(const std::vector<CheckNote>& notes) {
    constexpr std::size_t mostShown = 20;
    for (const CheckNote& note : std::span(notes).first(std::min(notes.size(), mostShown)))
        printLine("note: " + Error{.cause = note.message, .fix = note.fix, .file = note.file}.describe());
    if (notes.size() > mostShown)
        printLine(fmt::format("… and {} more, which --json lists", formatCount(notes.size() - mostShown)));
}

void printCheckReport(const CheckReport& report, const DatasetInfo& info, bool checksumsOnly) {
    printProblems(report.problems, 100);
    printNotes(report.notes);
    if (!report.problems.empty() || !report.notes.empty()) printLine();
    const CheckProgress& totals = report.totals;
    const std::uint64_t problems = report.problems.size() + report.unlistedSamples;
    std::string work = fmt::format("{}, {}", formatCount(totals.samples, "sample"), formatBytes(totals.bytes));
    if (checksumsOnly) work += ", framing and checksums only";
    if (totals.pictures != 0) work += fmt::format(", {} decoded", formatCount(totals.pictures, "picture"));
    if (report.shareCompared < 1)
        work += fmt::format(", {} compared for duplicates", formatPercent(report.shareCompared));
    std::string outcome = problems == 0 ? "no problems" : formatCount(problems, "problem");
    if (!report.notes.empty()) outcome += ", " + formatCount(report.notes.size(), "note");
    if (!report.complete) outcome = fmt::format("interrupted, with {} so far", outcome);
    printLine(fmt::format("{}: {} ({})", info.path.native(), outcome, work));
}

}  // namespace

Result<ExitStatus> checkDataset(const Invocation& call) {
    LS_ASSIGN(const auto dataset, openDataset(call.path, call.open));
    const CheckReport report = checkWithProgressBar(*dataset, call.checksumsOnly);
    if (call.json) {
        printJson({{"format", dataset->info().format},
                   {"samples", report.totals.samples},
                   {"bytes", report.totals.bytes},
                   {"pictures", report.totals.pictures},
                   {"damaged_samples", report.totals.damagedSamples},
                   {"interrupted", !report.complete},
                   {"problems", problemsAsJson(report.problems)},
                   {"notes", notesAsJson(report.notes)},
                   {"share_compared", report.shareCompared}});
    } else {
        printCheckReport(report, dataset->info(), call.checksumsOnly);
    }
    if (!report.complete) return static_cast<ExitStatus>(128 + stopSignal());
    return report.problems.empty() ? AllWell : ProblemsFound;
}

}  // namespace loaderscope::cli
