#include "core/findings/evidence/wait_tally.h"
#include "core/findings/limits.h"
#include "core/findings/pace/pace_model.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <set>

namespace loaderscope::inline findings {
namespace {

/// The loop spends much of its time waiting for batches.
class InputStallRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        if (const auto* machine = event.as<event::MachineRead>()) {
            cores_ = machine->usableMillicores / 1000.0;
            busyCores_ = 0;
            for (const auto& [id, process] : run.processes.all()) busyCores_ += process.recentCores;
        }
        const Delivery* delivery = run.deliveries.now();
        if (!delivery) return;
        const BatchRecord& batch = delivery->batch;
        Loader& loader = loaders_[batch.start.loader];
        if (batch.start.worker) loader.busyWorkers.insert(*batch.start.worker);
        if (!delivery->timed) return;
        if (delivery->waitNs >= loader.waits.longestNs.front()) loader.longestWait = {run.state.now, batch.start.batch};
        loader.waits.add(*delivery);
        loader.ownNs += batch.ownNs();
        loader.loadNs.add(batch.ownNs());
        loader.queuedNs += batch.queuedNs.value_or(0);
        loader.busyCoreNs += busyCores_ * static_cast<double>(delivery->loopNs);
        // The threads of a loader that is seen only from outside do its work, and are not timed.
        if (batch.cpuNs && run.loaders[batch.start.loader].declared.library.empty())
            loader.cpuNs = loader.cpuNs.value_or(0) + *batch.cpuNs;
        for (const auto& [stage, ns] : batch.stageNs) loader.stageNs[stage] += ns;
        loader.isInBackground = event.stamp.thread != event.stamp.process && batch.cpuNs;
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement;
        std::uint64_t mostTimed = 0;
        bool anyTakesSteps = false;
        std::vector<Coverage::Gap> unjudged;
        for (const auto& [id, loader] : loaders_) {
            const WaitTally& waits = loader.waits;
            mostTimed = std::max(mostTimed, waits.batches);
            if (waits.batches < WaitTally::minBatches || waits.usualStepNs() < WaitTally::minStepNs) {
                const bool isShort = waits.batches < WaitTally::minBatches;
                unjudged.push_back(
                    {.why = isShort ? tooFew(WaitTally::minBatches) : whyNoStep(run.catalog), .loader = id});
                continue;
            }
            anyTakesSteps = true;
            if (waits.usualShare() >= minNoteShare && waits.perBatch(waits.usualWaitNs()) >= minWaitNs)
                run.loaders.report(id, describe(id, loader, run), judgement.findings);
        }
        addGapsIfWaitedFor(std::move(unjudged), minNoteShare, run, judgement);
        if (mostTimed < WaitTally::minBatches)
            judgement.whyUndecided = tooShort(mostTimed, WaitTally::minBatches, "unpaused batches after warm-up");
        else if (!anyTakesSteps)
            judgement.whyUndecided = whyNoStep(run.catalog);
        return judgement;
    }

private:
    static constexpr double minShare = 0.35;
    static constexpr double minNoteShare = 0.1;
    /// Handing a batch over takes about this long, however early it was ready.
    static constexpr std::uint64_t minWaitNs = 2'000'000;
    static constexpr std::uint64_t minLostNs = 250'000'000;

    struct Loader {
        WaitTally waits;
        std::pair<Moment, BatchId> longestWait;
        std::uint64_t ownNs = 0;
        RunningQuantiles loadNs;
        std::uint64_t queuedNs = 0;
        double busyCoreNs = 0;  ///< Of all the program's processes, over the loop's time.
        std::optional<std::uint64_t> cpuNs;
        std::map<std::string, std::uint64_t> stageNs;
        std::set<std::uint32_t> busyWorkers;
        bool isInBackground = false;
        /// The search takes dozens of replays, and a live run is judged far more often than a batch arrives.
        mutable PaceSettings advised;
        mutable std::pair<std::uint64_t, double> adviceBasis;  ///< The deliveries and cores that it rests on.
    };

    /// The share that would remain if no other program wanted the cores.
    double shareOnAQuietMachine(const Loader& loader) const {
        if (!loader.cpuNs) return 1;
        const auto stepNs = static_cast<double>(loader.waits.loopNs - loader.waits.waitNs);
        const auto ownNs = static_cast<double>(loader.ownNs);
        if (loader.busyWorkers.empty()) return shareOf(ownNs, ownNs + stepNs);
        const double supplyNs = std::max(ownNs / static_cast<double>(loader.busyWorkers.size()),
                                         shareOf(static_cast<double>(*loader.cpuNs), cores_));
        return supplyNs > stepNs ? 1 - stepNs / supplyNs : 0;
    }

    /// 1 where no GPU was seen to work.
    static double gpuIdleShare(LoaderId id, const RunSoFar& run) {
        return 1 - run.loading.loaders().at(id).gpu.busyShare().value_or(0);
    }

    /// Empty if there is no reason to doubt that training is slowed.
    std::string doubtAbout(LoaderId id, const Loader& loader, const RunSoFar& run) const {
        if (loader.isInBackground) return " A background thread does the waiting, which training may not notice.";
        if (run.loaders.validates(id)) return " This loader seems to be for validation.";
        if (gpuIdleShare(id, run) < minShare) {
            return fmt::format(" Yet the GPU has no work for only {} of the time, since its kernels run on while the "
                               "loop waits.",
                               formatPercent(gpuIdleShare(id, run)));
        }
        if (shareOnAQuietMachine(loader) < minNoteShare * 2) {
            return " Loading alone could nearly keep up: the time goes to busy cores, or to handing batches from "
                   "process to process.";
        }
        return {};
    }

    static std::string whyNoStep(const Catalog& catalog) {
        return fmt::format("the loop does next to nothing between batches; {}",
                           catalog.isBuiltInLoader() ? "give --step-ms the time of your training step"
                                                     : "run it with its training step");
    }

    static bool waitsForIo(const Loader& loader) { return loader.cpuNs && 2 * *loader.cpuNs < loader.ownNs; }

    static bool isSlowThroughout(const Loader& loader) {
        const std::uint64_t supplyNs = loader.loadNs.median() / std::max<std::size_t>(loader.busyWorkers.size(), 1);
        return 1 - shareOf(loader.waits.usualStepNs(), std::max<std::uint64_t>(supplyNs, 1)) >= minShare;
    }

    /// The step, other ranks and other programs take cores too. Workers that wait for I/O need hardly any.
    bool lacksFreeCore(const Loader& loader, const event::LoaderCreated& declared, const Catalog& catalog) const {
        constexpr double maxQueuedShare = 0.2;
        if (const std::string cores(catalog.attribute("cores")); !cores.empty())
            return declared.workers >= std::strtoul(cores.c_str(), nullptr, 10);
        if (cores_ == 0 || waitsForIo(loader)) return false;
        const auto cpuNs = static_cast<double>(loader.cpuNs.value_or(0));
        const double busyCores = shareOf(std::max(loader.busyCoreNs, cpuNs), static_cast<double>(loader.waits.loopNs));
        return cores_ - busyCores < std::min(0.5, cores_ / 4) ||
               (loader.cpuNs && shareOf(loader.queuedNs, loader.queuedNs + *loader.cpuNs) >= maxQueuedShare);
    }

    std::string fixFor(const Loader& loader, const event::LoaderCreated& declared, const std::string& stage,
                       const Catalog& catalog) const {
        const std::string faster = stage.empty() || !declared.library.empty()
                                       ? "make samples cheaper to load"
                                       : fmt::format("cache or speed up the {} stage", stage);
        const bool hasIdleWorkers = declared.library.empty() && loader.busyWorkers.size() < declared.workers;
        if (hasIdleWorkers) return "split the data into at least as many shards as there are workers on all ranks";
        const std::string cheaper =
            declared.howToLoadMoreCheaply.empty() ? "" : ", or " + declared.howToLoadMoreCheaply;
        if (lacksFreeCore(loader, declared, catalog))
            return faster + cheaper + "; no core is free, so loading more at once would not help";
        if (!declared.howToLoadMoreAtOnce.empty()) return declared.howToLoadMoreAtOnce + cheaper;
        if (!declared.library.empty()) return "load ahead in other threads or processes, or " + faster;
        if (catalog.isBuiltInLoader()) return "raise --workers, or " + faster;
        if (declared.workers > 0) return "add workers, or " + faster;
        return isInPython(catalog, loader.longestWait.first.stack)
                   ? "load in workers, with num_workers=2 or more; or " + faster
                   : "load in two workers or more, or " + faster;
    }

    /// Replaces the general advice, where the times can be replayed through a model of PyTorch's loader.
    static void advise(const Loader& loader, const LoaderTimes& times, const std::string& stage, const RunSoFar& run,
                       Finding& finding) {
        constexpr double leastGain = 1.15;
        if (leastGain * times.gpu.busyShare().value_or(0) > 1) {
            finding.fix = "none is needed if the GPU's work is this loop's own; otherwise " + finding.fix;
            return;
        }
        const Result<PaceModel> model = PaceModel::of(times, run.loading.coresPerRank(run.catalog));
        if (!model || stage.empty() || loader.busyWorkers.size() < times.declared.workers) return;
        if (const std::pair basis(times.deliveries, model->cores()); std::exchange(loader.adviceBasis, basis) != basis)
            loader.advised = model->cheapest(model->recorded());
        const PaceSettings& advised = loader.advised;
        const Pace pace = model->predict(advised);
        const std::string faster = fmt::format("cache or speed up the {} stage", stage);
        if (model->recordedPace().batchNs < leastGain * pace.batchNs) {
            finding.message += fmt::format(
                " Replayed with other workers and prefetch on these {:g} cores, it is no faster.", model->cores());
            if (!finding.fix.starts_with(faster)) finding.fix = faster + "; no number of workers would help";
            return;
        }
        finding.message +=
            fmt::format(" Replayed with {}{}.", model->gainOf(advised, pace),
                        pace.waitShare < 2 * minNoteShare
                            ? ""
                            : fmt::format(", and still {} waiting, which no setting ends on these {:g} cores",
                                          formatPercent(pace.waitShare), model->cores()));
        if (times.feedsGpu && !times.gpu.busyShare()) finding.message += " The GPU's own pace may allow less.";
        finding.figures.push_back({"Workers needed", formatCount(advised.workers, "worker")});
        finding.fix = fmt::format("set num_workers={}{}{}; or {}", advised.workers,
                                  advised.prefetch == model->recorded().prefetch
                                      ? ""
                                      : fmt::format(" and prefetch_factor={}", advised.prefetch),
                                  times.declared.isStream ? ", with the stream divided among the workers" : "", faster);
    }

    Finding describe(LoaderId id, const Loader& loader, const RunSoFar& run) const {
        const WaitTally& waits = loader.waits;
        const event::LoaderCreated& declared = run.loaders[id].declared;
        const std::string share = formatPercent(shareOf(waits.waitNs, waits.loopNs));
        const std::string doubt = doubtAbout(id, loader, run);
        const bool isSure = doubt.empty() && waits.usualShare() >= minShare && waits.usualWaitNs() >= minLostNs;
        const auto idleNs = static_cast<std::uint64_t>(gpuIdleShare(id, run) * static_cast<double>(waits.loopNs));
        Finding finding{.severity = isSure ? Severity::Warning : Severity::Note,
                        .title = fmt::format("The loop waits for data {} of the time", share),
                        .message =
                            fmt::format("Over {} batches after warm-up the loop waits {}: {} for each, where its step "
                                        "takes {}.",
                                        formatCount(waits.batches), durationOf(waits.waitNs),
                                        durationOf(waits.perBatch(waits.waitNs)), durationOf(waits.usualStepNs())),
                        .figures = {{"Waiting", withThreshold(share, formatPercent(minShare))},
                                    {"Time lost", "at most " + durationOf(std::min(waits.waitNs, idleNs))}},
                        .at = loader.longestWait.first,
                        .batch = loader.longestWait.second,
                        .possibleCauses = {"thread-oversubscription", "straggler"},
                        .onlyIfUnexplained = !isSure};

        // Mending a few slow samples would leave such a loader's stall as it is.
        if (isSure && isSlowThroughout(loader)) std::erase(finding.possibleCauses, "straggler");

        std::multimap<std::uint64_t, std::string, std::greater<>> stages;
        std::uint64_t totalNs = 0;
        for (const auto& [stage, ns] : loader.stageNs) totalNs += stages.emplace(ns, stage)->first;
        const std::string slowest = stages.empty() ? "" : stages.begin()->second;
        if (!stages.empty()) {
            const char* bound = !loader.cpuNs        ? ""
                                : waitsForIo(loader) ? ", mostly waiting for I/O"
                                                     : ", mostly computing";
            finding.message += fmt::format(" A batch takes {} to load{}; {} of that is the {} stage.",
                                           durationOf(waits.perBatch(totalNs)), bound,
                                           formatPercent(shareOf(stages.begin()->first, totalNs)), slowest);
            finding.sites.push_back(stageSite(run.catalog, id, slowest, {finding.at.sequence, finding.at.timeNs}));
        }
        for (const auto& [ns, stage] : stages) {
            if (20 * ns >= totalNs) finding.figures.push_back({stage, durationOf(waits.perBatch(ns)) + " per batch"});
        }
        if (loader.busyWorkers.size() < declared.workers) {
            finding.message += fmt::format(" Only {} of the {} workers are given any data.", loader.busyWorkers.size(),
                                           declared.workers);
        }
        finding.fix = fixFor(loader, declared, slowest, run.catalog);
        const LoaderTimes& times = run.loading.loaders().at(id);
        for (const auto& [stage, ns] : times.laterStages())
            finding.figures.push_back({std::string(stage), durationOf(static_cast<std::uint64_t>(ns)) + " per batch"});
        if (const auto busy = times.gpu.busyShare()) finding.figures.push_back({"GPU busy", formatPercent(*busy)});
        blameLines(times.profile, run.catalog, finding);
        if (isInPython(run.catalog, loader.longestWait.first.stack)) advise(loader, times, slowest, run, finding);
        finding.message += doubt;
        finding.sites.push_back({"Waiting", loader.longestWait.first});
        return finding;
    }

    std::map<LoaderId, Loader> loaders_;
    double cores_ = 0;
    double busyCores_ = 0;
};

}  // namespace

extern const FindingKind inputStallKind{.name = "input-stall",
                                        .makeRule = makeRule<InputStallRule>,
                                        .needs = Evidence::Batches | Evidence::Timing,
                                        .shownIn = ShownIn::Timing};

}  // namespace loaderscope::inline findings
