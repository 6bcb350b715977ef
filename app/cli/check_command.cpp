#include "app/cli/commands.h"
#include "app/cli/dataset_output.h"
#include "app/cli/stop_signal.h"
#include "core/base/units.h"
#include "core/datasets/check/shard_check.h"
#include "core/datasets/check/shared_check.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace loaderscope::cli {
namespace {

/// Draws a check's progress, and stops it at a signal.
class CheckWatcher {
public:
    explicit CheckWatcher(const Invocation& call) : call_(call) { catchStopSignals(); }

    std::stop_token stop() const { return stopper_.get_token(); }
    CheckOptions options() {
        return {.checksumsOnly = call_.checksumsOnly, .onProgress = [this](const CheckProgress& progress) {
                    if (stopSignal() != 0) stopper_.request_stop();
                    bar_.update(progress.fraction,
                                progress.samples == 0
                                    ? ""
                                    : fmt::format("{}, {} damaged", formatCount(progress.samples, "sample"),
                                                  formatCount(progress.damagedSamples)));
                }};
    }

private:
    const Invocation& call_;
    ProgressBar bar_{"Checking"};
    std::stop_source stopper_;
};

CheckReport checkAlone(const DatasetShards& shards, const Invocation& call) {
    CheckWatcher watcher(call);
    return call.checksumsOnly ? checkChecksums(shards, watcher.options(), watcher.stop())
                              : loaderscope::checkDataset(*shards.indexAll(), watcher.options(), watcher.stop());
}

Result<SharedCheckOutcome> checkTogether(const Invocation& call) {
    const std::filesystem::path folder = call.workFolder.empty() ? "loaderscope-check" : call.workFolder;
    std::error_code ignored;
    const auto resolved = [&](const auto& path) { return weakly_canonical(absolute(path, ignored), ignored) / ""; };
    if (resolved(folder).native().starts_with(resolved(call.path).native())) {
        return fail({.cause = "the tasks' results would be written inside the dataset",
                     .fix = "name another folder with --work",
                     .file = folder});
    }
    CheckWatcher watcher(call);
    const SharedCheck check{call.path, call.open, watcher.options(), launcherTask().value_or(LauncherTask{}), folder};
    LS_ASSIGN(SharedCheckOutcome outcome, runSharedCheck(check, watcher.stop()));
    std::string note = fmt::format("Task {} of {} checked {} of {}.", check.task.rank, check.task.count,
                                   formatCount(outcome.checkedHere), formatCount(outcome.shards, "shard"));
    if (outcome.report) {
        note += fmt::format(" {} had a result as it started. Delete {} to check them all afresh.",
                            formatCount(outcome.foundDone), folder.native());
    }
    printNote(note);
    return outcome;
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
    const std::vector<OpeningNote> opening = report.indexNotes.after(info.notes, info.path);
    printOpeningNotes(opening);
    printNotes(report.notes);
    const std::size_t notes = opening.size() + report.notes.size();
    if (!report.problems.empty() || notes > 0) printLine();
    const CheckProgress& totals = report.totals;
    const std::uint64_t problems = report.problems.size() + report.unlistedSamples;
    std::string work = formatCount(totals.samples, "sample");
    if (totals.bytes != 0) work += ", " + formatBytes(totals.bytes);
    if (checksumsOnly) work += ", framing and checksums only";
    if (totals.pictures != 0) work += fmt::format(", {} decoded", formatCount(totals.pictures, "image"));
    if (totals.sounds != 0) work += fmt::format(", {} decoded", formatCount(totals.sounds, "sound"));
    if (report.shareCompared < 1)
        work += fmt::format(", {} compared for duplicates", formatPercent(report.shareCompared));
    std::string outcome = problems == 0 ? "no problems" : formatCount(problems, "problem");
    if (notes > 0) outcome += ", " + formatCount(notes, "note");
    if (!report.complete) outcome = fmt::format("interrupted, with {} so far", outcome);
    printLine(fmt::format("{}: {} ({})", info.path.native(), outcome, work));
}

ExitStatus presentCheck(const CheckReport& report, const DatasetInfo& info, const Invocation& call) {
    if (call.json) {
        printJson({{"format", info.format},
                   {"samples", report.totals.samples},
                   {"bytes", report.totals.bytes},
                   {"pictures", report.totals.pictures},
                   {"sounds", report.totals.sounds},
                   {"damaged_samples", report.totals.damagedSamples},
                   {"interrupted", !report.complete},
                   {"problems", problemsAsJson(report.problems)},
                   {"notes", notesAsJson(report.notes)},
                   {"opening", openingNotesAsJson(report.indexNotes.after(info.notes, info.path))},
                   {"share_compared", report.shareCompared}});
    } else {
        printCheckReport(report, info, call.checksumsOnly);
    }
    if (!report.complete) return static_cast<ExitStatus>(128 + stopSignal());
    return report.problems.empty() ? AllWell : ProblemsFound;
}

}  // namespace

Result<ExitStatus> checkDataset(const Invocation& call) {
    if (!call.distributed) {
        LS_ASSIGN(const DatasetShards shards, DatasetShards::open(call.path, call.open));
        return presentCheck(checkAlone(shards, call), shards.info(), call);
    }
    LS_ASSIGN(const SharedCheckOutcome outcome, checkTogether(call));
    if (outcome.report) return presentCheck(*outcome.report, outcome.info, call);
    return stopSignal() == 0 ? AllWell : static_cast<ExitStatus>(128 + stopSignal());
}

}  // namespace loaderscope::cli
