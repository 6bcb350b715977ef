#include "core/views/batches/pace_chart.h"

#include "core/views/index/run_index.h"
#include "core/views/naming.h"

#include <fmt/format.h>

namespace loaderscope::inline views {
namespace {

std::string descriptionOf(const PaceModel& model, const PaceSettings& settings, const Pace& pace) {
    const auto duration = [](double ns) { return formatDuration(static_cast<std::int64_t>(ns)); };
    return fmt::format("{}. A batch takes {}{}, and the loop waits {} of the time.", model.gainOf(settings, pace),
                       duration(pace.batchNs), pace.epochNs ? " and an epoch " + duration(*pace.epochNs) : "",
                       formatPercent(pace.waitShare));
}

PaceChart chartOf(const PaceModel& model, const std::optional<PaceSettings>& question) {
    PaceChart chart{.recorded = model.recorded(),
                    .asked = question ? *question : model.cheapest(model.recorded()),
                    .cores = model.cores(),
                    .stages = model.stages()};
    chart.cheapestWorkers = model.cheapest(chart.asked).workers;
    for (const std::uint32_t workers : model.workerChoices(chart.asked)) {
        PaceSettings asked = chart.asked;
        PaceSettings unchanged = chart.recorded;
        asked.workers = unchanged.workers = workers;
        const Pace pace = model.predict(asked);
        chart.points.push_back(
            {workers, pace, asked == unchanged ? pace : model.predict(unchanged), descriptionOf(model, asked, pace)});
    }
    chart.summary = descriptionOf(model, chart.asked, model.predict(chart.asked));
    chart.unknowns = model.unknowns(chart.asked);
    return chart;
}

}  // namespace

std::shared_ptr<const PaceChart> PaceCharts::query(const RunIndex& run, LoaderId loader,
                                                   const std::optional<PaceSettings>& question) {
    const LoaderTimes* times = run.loading().loaderOrBusiest(loader);
    if (!times) return std::make_shared<const PaceChart>(PaceChart{.whyNone = "No batch has been delivered yet."});
    // A few more batches of a growing run change little.
    if (chart_ && loader == loader_ && question == question_ && 10 * times->deliveries <= 11 * deliveries_)
        return chart_;
    std::tie(loader_, question_, deliveries_) = std::tie(loader, question, times->deliveries);
    const Result<PaceModel> model = PaceModel::of(*times, run.loading().coresPerRank(run.catalog()));
    chart_ = std::make_shared<const PaceChart>(
        model ? chartOf(*model, question)
              : PaceChart{.whyNone = fmt::format("Nothing can be predicted from this run: {}. {}", model.error().cause,
                                                 asSentence(model.error().fix))});
    return chart_;
}

}  // namespace loaderscope::inline views
