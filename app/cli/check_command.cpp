#include "app/cli/commands.h"
#include "app/cli/dataset_output.h"
#include "core/base/units.h"
#include "core/formats/checker.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace loaderscope::cli {
namespace {

CheckReport checkWithProgressBar(const Dataset& dataset, bool checksumsOnly) {
    ProgressBar bar("Checking");
    const auto draw = [&](const CheckProgress& progress) {
        bar.update(progress.fraction, fmt::format("{}, {} damaged", formatCount(progress.samples, "sample"),
                                                  formatCount(progress.damagedSamples)));
    };
    return loaderscope::checkDataset(dataset, {.checksumsOnly = checksumsOnly, .onProgress = draw});
}

void printCheckReport(const CheckReport& report, const DatasetInfo& info, bool checksumsOnly) {
    printProblems(report.problems, 100);
    if (!report.problems.empty()) printLine();
    const CheckProgress& totals = report.totals;
    const std::uint64_t problems = report.problems.size() + report.unlistedSamples;
    std::string work = fmt::format("{}, {}", formatCount(totals.samples, "sample"), formatBytes(totals.bytes));
    if (checksumsOnly) work += ", framing and checksums only";
    if (totals.pictures != 0) work += fmt::format(", {} decoded", formatCount(totals.pictures, "picture"));
    printLine(fmt::format("{}: {} ({})", info.path.native(),
                          problems == 0 ? "no problems" : formatCount(problems, "problem"), work));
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
                   {"problems", problemsAsJson(report.problems)}});
    } else {
        printCheckReport(report, dataset->info(), call.checksumsOnly);
    }
    return report.problems.empty() ? AllWell : ProblemsFound;
}

}  // namespace loaderscope::cli
