#include "app/cli/commands.h"
#include "app/cli/run_files.h"
#include "app/cli/terminal.h"
#include "core/findings/pace/pace_model.h"
#include "core/findings/report.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace loaderscope::cli {
namespace {

Json paceAsJson(const PaceSettings& settings, const Pace& pace) {
    return {{"workers", settings.workers},
            {"prefetch", settings.prefetch},
            {"seconds_per_batch", pace.batchNs / 1e9},
            {"seconds_per_epoch", pace.epochNs ? Json(*pace.epochNs / 1e9) : Json()},
            {"wait_share", pace.waitShare},
            {"more_memory_bytes", pace.moreBytes}};
}

std::vector<std::string> rowOf(const char* label, const PaceSettings& settings, const Pace& pace) {
    const auto duration = [](double ns) { return formatDuration(static_cast<std::int64_t>(ns)); };
    return {label,
            formatCount(settings.workers),
            settings.workers == 0 ? "" : formatCount(settings.prefetch),
            duration(pace.batchNs),
            pace.epochNs ? duration(*pace.epochNs) : "",
            formatPercent(pace.waitShare),
            pace.moreBytes == 0 ? "" : formatGrowth(pace.moreBytes)};
}

}  // namespace

Result<ExitStatus> predictPace(const Invocation& call) {
    const PaceQuestion& question = call.pace.value();
    if (question.workers > PaceSettings::mostWorkers || question.prefetch == 0U ||
        question.prefetch > PaceSettings::mostWorkers || question.cores == 0U)
        return fail({.cause = "--workers goes from 0 to 1,024, --prefetch from 1 to 1,024, and --cores from 1 up"});
    LS_ASSIGN(const TraceReader trace, openRunWithProgress(pathsIn(call)));
    const Report report = reportOnTrace(trace, call.path);
    if (report.cutShort) printWarning(*report.cutShort);
    const LoaderTimes* loader = report.loading.busiest();
    if (!loader) return fail({.cause = "it holds no batch, so there is no pace to predict", .file = call.path});
    Result<PaceModel> model = PaceModel::of(*loader, report.loading.coresPerRank(report.catalog));
    if (!model) return fail({.cause = model.error().cause, .fix = model.error().fix, .file = call.path});

    PaceSettings asked = model->recorded();
    asked.workers = question.workers.value_or(asked.workers);
    asked.prefetch = question.prefetch.value_or(asked.prefetch);
    asked.cores = question.cores;
    asked.keepsWorkers = question.keepsWorkers;
    asked.isInOrder = !question.isOutOfOrder;
    const Pace pace = model->predict(asked);
    const PaceSettings advised = model->cheapest(asked);
    if (call.json) {
        Json json = paceAsJson(asked, pace);
        json["cores"] = asked.cores.value_or(model->cores());
        json["recorded"] = paceAsJson(model->recorded(), model->recordedPace());
        json["cheapest"] = paceAsJson(advised, model->predict(advised));
        json["unknowns"] = model->unknowns(asked);
        printJson(json);
        return AllWell;
    }
    printLine(fmt::format("The loader of {}, on {:g} cores. {}.\n", loader->declared.name,
                          asked.cores.value_or(model->cores()), model->gainOf(asked, pace)));
    printTable({{"", "workers", "prefetch", "a batch", "an epoch", "waiting", "memory"},
                rowOf("as recorded", model->recorded(), model->recordedPace()),
                rowOf("as asked", asked, pace),
                rowOf("cheapest near the best", advised, model->predict(advised))});
    printLine();
    for (const std::string& unknown : model->unknowns(asked)) printLine(unknown);
    return AllWell;
}

}  // namespace loaderscope::cli
