#include "core/findings/evidence/statistics.h"
#include "core/findings/limits.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <algorithm>

namespace loaderscope::inline findings {
namespace {

/// Ending a loader's worker processes and starting new ones takes much of each epoch.
class WorkerRestartCostRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        const Moment& now = run.state.now;
        if (const auto* began = event.as<event::EpochBegan>()) {
            if (run.loaders[began->loader].declared.workers > 0) beginEpoch(loaders_[began->loader], now);
        } else if (const auto* wait = event.as<event::WaitBegan>()) {
            if (Loader* loader = find(wait->loader)) loader->waitBeganNs = now.timeNs;
        } else if (const auto* waited = event.as<event::WaitEnded>()) {
            if (Loader* loader = find(waited->loader)) loader->pendingNs += loader->takeWait(now);
        } else if (const auto* ended = event.as<event::EpochEnded>()) {
            if (Loader* loader = find(ended->loader)) loader->pendingNs += loader->takeWait(now);
        } else if (const auto* counter = event.as<event::CounterRead>(); counter && counter->name == queuedCounter) {
            queuedNs_[event.stamp.process] = counter->value;
        } else if (event.as<event::ProcessEnded>()) {
            queuedNs_.erase(event.stamp.process);
        } else if (const auto* batch = event.as<event::BatchBegan>(); batch && batch->worker == 0U) {
            if (Loader* loader = find(batch->loader)) noteWorker(*loader, event.stamp.process);
        } else if (const Delivery* delivery = run.deliveries.now()) {
            if (Loader* loader = find(delivery->batch.start.loader))
                noteDelivery(*loader, delivery->batch, now, event.stamp.process);
        }
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement;
        bool anyRanTwice = loaders_.empty();
        for (const auto& [id, loader] : loaders_) {
            anyRanTwice |= loader.epochs > 1;
            if (loader.epochs == 1 && loader.batches >= minBatchesToMatter && !run.loaders.validates(id))
                judgement.gaps.push_back({.why = "no second epoch has begun; run two", .loader = id});
            if (loader.restarts == 0) continue;
            // The epochs that the restarts come between, with whatever else the program does in that time.
            const double share = shareOf(loader.totalNs, loader.spanNs);
            const bool isEachCostly = loader.costNs.median() >= minCostNs && share >= minShare;
            const bool isPerStep = loader.restarts >= minPerStepRestarts && loader.batches <= 2 * loader.epochs &&
                                   loader.totalNs >= minCostNs && share >= minShare;
            if (isEachCostly || isPerStep)
                run.loaders.report(id, describe(loader, isPerStep, run.loaders[id].declared), judgement.findings);
        }
        if (!anyRanTwice) judgement.whyUndecided = "no loader with workers has begun a second epoch; run two";
        return judgement;
    }

private:
    static constexpr std::uint64_t minCostNs = 500'000'000;
    /// How long a thread has waited for a core: the consumer while it started workers, or a worker since it began.
    static constexpr std::string_view queuedCounter = "start-up-queued-ns";
    static constexpr double minShare = 0.1;
    static constexpr std::uint64_t minPerStepRestarts = 8;

    struct Loader {
        std::uint64_t takeWait(const Moment& now) {
            return static_cast<std::uint64_t>(now.timeNs - std::exchange(waitBeganNs, {}).value_or(now.timeNs));
        }

        std::uint64_t epochs = 0;
        std::uint64_t batches = 0;
        Moment began;
        std::optional<std::int64_t> waitBeganNs;
        std::uint64_t pendingNs = 0;   ///< Waited since the last delivery.
        std::uint64_t shutdownNs = 0;  ///< The part of that from before the epoch.
        std::uint32_t firstWorker = 0;
        bool hasNewWorkers = false;
        std::uint64_t batchesInEpoch = 0;
        std::uint64_t batchesInLastEpoch = 0;
        std::int64_t firstDeliveryNs = 0;

        std::uint64_t restarts = 0;
        std::uint64_t totalNs = 0;
        std::uint64_t spanNs = 0;
        RunningQuantiles costNs;
        RunningQuantiles ownCostNs;  ///< As it would be with free cores.
        Moment firstRestart;
    };

    Loader* find(LoaderId id) {
        const auto found = loaders_.find(id);
        return found == loaders_.end() ? nullptr : &found->second;
    }

    static void beginEpoch(Loader& loader, const Moment& now) {
        ++loader.epochs;
        loader.began = now;
        loader.shutdownNs = loader.pendingNs;
        loader.hasNewWorkers = false;
        loader.batchesInLastEpoch = std::exchange(loader.batchesInEpoch, 0);
    }

    static void noteWorker(Loader& loader, std::uint32_t process) {
        const std::uint32_t before = std::exchange(loader.firstWorker, process);
        loader.hasNewWorkers |= before != 0 && before != process;
    }

    void noteDelivery(Loader& loader, const BatchRecord& batch, const Moment& now, std::uint32_t consumer) {
        const std::uint64_t waitedNs = std::exchange(loader.pendingNs, 0) + loader.takeWait(now);
        ++loader.batches;
        if (loader.batchesInEpoch++ > 0) return;
        const auto spanNs = static_cast<std::uint64_t>(now.timeNs - std::exchange(loader.firstDeliveryNs, now.timeNs));
        const bool followsALook = loader.epochs == 2 && loader.batchesInLastEpoch <= 1;
        if (!loader.hasNewWorkers || followsALook) return;
        // The same workers would have had to load the first batch too.
        const std::uint64_t costNs =
            waitedNs - std::min(waitedNs, static_cast<std::uint64_t>(now.timeNs - batch.beganNs));
        if (loader.restarts++ == 0) loader.firstRestart = loader.began;
        loader.totalNs += costNs;
        loader.spanNs += spanNs;
        loader.costNs.add(costNs);
        const std::uint64_t startNs = costNs - std::min(costNs, loader.shutdownNs);
        const double queuedShare =
            shareOf(std::min(startNs, queuedNs_[consumer] + queuedNs_[loader.firstWorker]), startNs);
        loader.ownCostNs.add(static_cast<std::uint64_t>((1 - queuedShare) * static_cast<double>(costNs)));
    }

    static Finding describe(const Loader& loader, bool isPerStep, const event::LoaderCreated& declared) {
        const std::string each = durationOf(loader.totalNs / loader.restarts);
        const std::string share = formatPercent(shareOf(loader.totalNs, loader.spanNs));
        Finding finding{
            .title = isPerStep ? "Workers are restarted for every batch" : "Restarting the workers delays every epoch",
            .message = fmt::format("The loader's workers were ended and started again {}, which takes {} each time and "
                                   "{} in all.",
                                   formatTimes(loader.restarts), each, durationOf(loader.totalNs)),
            .fix = isPerStep ? "make the iterator once, and call next() on that instead of next(iter(loader))"
                             : "make the loader once, with persistent_workers=True; its workers then do not see later "
                               "changes to the dataset",
            .figures = {{"Each restart", isPerStep ? each : withThreshold(each, durationOf(minCostNs))},
                        {"Share of the time", withThreshold(share, formatPercent(minShare))}},
            .sites = {{"Iterator made", loader.firstRestart}},
            .at = loader.firstRestart};
        if (!isPerStep && loader.ownCostNs.median() < minCostNs) {
            finding.severity = Severity::Note;
            finding.message += " Much of that was spent waiting for a core.";
        }
        if (!declared.startMethod.empty()) finding.figures.push_back({"Start method", declared.startMethod});
        return finding;
    }

    std::map<LoaderId, Loader> loaders_;
    std::map<std::uint32_t, std::uint64_t> queuedNs_;  ///< By process.
};

}  // namespace

extern const FindingKind workerRestartCostKind{.name = "worker-restart-cost",
                                               .makeRule = makeRule<WorkerRestartCostRule>,
                                               .needs = Evidence::Batches | Evidence::Timing};

}  // namespace loaderscope::inline findings
