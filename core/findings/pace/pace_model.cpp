#include "core/findings/pace/pace_model.h"

#include "core/findings/pace/drift.h"
#include "core/findings/pace/pipeline_replay.h"
#include "core/findings/wording.h"

#include <cmath>
#include <functional>
#include <numeric>

namespace loaderscope::inline findings {
namespace {

constexpr std::size_t leastTimedSteps = 8;
constexpr std::size_t leastReplayedBatches = 100;
constexpr std::size_t mostReplayedBatches = 600;

// What passing a batch between processes costs, where the recording does not show it. Each tensor travels as a
// file descriptor, over a connection of its own.
constexpr double receivingNsPerBatch = 150'000;
constexpr double receivingNsPerField = 450'000;
constexpr double sendingNsPerField = 350'000;
constexpr double sendingNsPerByte = 0.4;
constexpr double usualStartUpNs = 60'000'000;
constexpr double usualWorkerBytes = 24.0 * MiB;

/// Of the time that the stage would save, the part that is computing.
double computingShareOf(const LoaderTimes& loader, const std::string& stage, double ofWholeBatch) {
    constexpr std::uint64_t leastSamples = 30;
    const ElapsedTime time = loader.profile.total(stage);
    const double ownNs = time.totalNs() - time.ns(ThreadActivity::WaitingForCore);
    return time.samples < leastSamples || ownNs <= 0 ? ofWholeBatch : time.ns(ThreadActivity::Running) / ownNs;
}

}  // namespace

Result<PaceModel> PaceModel::of(const LoaderTimes& loader, double cores) {
    if (!loader.declared.library.empty()) {
        return fail({.cause = fmt::format("the loader's own work was not seen, since {} keeps it to itself",
                                          loader.declared.library == "watch" ? "the watched iterator"
                                                                             : loader.declared.library),
                     .fix = "record a PyTorch DataLoader"});
    }
    if (cores <= 0)
        return fail({.cause = "it is no recording of a program, so its machine is not known",
                     .fix = "use `loaderscope record`"});
    const auto timed = static_cast<std::size_t>(
        std::ranges::count_if(loader.batches, [](const BatchCost& batch) { return batch.stepNs.has_value(); }));
    if (timed < leastTimedSteps) {
        return fail(
            {.cause = fmt::format("it has {} with no pause, and a prediction needs {}",
                                  formatCount(timed, "batch after warm-up", "batches after warm-up"), leastTimedSteps),
             .fix = "record it for longer"});
    }
    return PaceModel(loader, cores);
}

PaceModel::PaceModel(const LoaderTimes& loader, double cores)
    : loader_(&loader), cores_(cores),
      recorded_{.workers = std::min(loader.declared.workers, PaceSettings::mostWorkers),
                .prefetch =
                    loader.declared.workers == 0 ? 2 : std::max(loader.declared.maxJobs / loader.declared.workers, 1U)},
      ownShareOfWaiting_(1 - loader.profile.stolenShareOfSleep()) {
    std::vector<float> steps;
    double computingNs = 0;
    double waitingNs = 0;
    for (const BatchCost& batch : loader.batches) {
        if (batch.stepNs) steps.push_back(*batch.stepNs);
        computingNs += batch.computingNs;
        waitingNs += batch.waitingNs * ownShareOfWaiting_;
    }
    std::ranges::nth_element(steps, steps.begin() + std::ssize(steps) / 2);
    usualStepNs_ = steps[steps.size() / 2];
    computingShare_ = computingNs / std::max(computingNs + waitingNs, 1.0);
    recordedPace_ = predict(recorded_);
}

Pace PaceModel::predict(const PaceSettings& settings, double computingFactor) const {
    const LoaderTimes& loader = *loader_;
    const double cores = settings.cores.value_or(cores_);
    const auto fields = static_cast<double>(std::max<std::size_t>(loader.fields, 1));
    const double sendingNs =
        fields * sendingNsPerField + static_cast<double>(loader.batchBytes.median()) * sendingNsPerByte;
    // A recorded worker's times include it already.
    const double moreSendingNs = (settings.workers > 0 ? sendingNs : 0) - (recorded_.workers > 0 ? sendingNs : 0);
    const auto stage =
        static_cast<std::size_t>(std::ranges::find(loader.stages, settings.changedStage) - loader.stages.begin());
    const double stageComputes = computingShareOf(loader, settings.changedStage, computingShare_);
    const double usualReceivingNs = receivingNsPerBatch + fields * receivingNsPerField;
    // A longer hand-over has waited for a worker's interpreter lock, which computes nothing.
    const double receivingNs = loader.handOverNs.count() > 0
                                   ? std::min(static_cast<double>(loader.handOverNs.median()), usualReceivingNs)
                                   : usualReceivingNs;
    const double stepCpuNs = static_cast<double>(loader.stepCpuNs.median()) - (recorded_.workers > 0 ? receivingNs : 0);
    const double stepCores = loader.stepCpuNs.count() > 0 ? std::max(stepCpuNs, 0.0) / std::max(usualStepNs_, 1.0) : 1;

    const std::size_t warmUp = std::max<std::size_t>(8, 2 * std::size_t{settings.workers});
    const std::size_t count =
        std::max(std::clamp(loader.batches.size(), leastReplayedBatches, mostReplayedBatches), 6 * warmUp);
    std::vector<ReplayedBatch> batches(count);
    const std::size_t first = loader.batches.size() - std::min(loader.batches.size(), count);
    double stepsNs = 0;
    double serialNs = 0;
    for (std::size_t index = 0; index < count; ++index) {
        const BatchCost& cost = loader.batches[(first + index) % loader.batches.size()];
        const double savedNs = stage < cost.stageNs.size() ? cost.stageNs[stage] * (1 - settings.stageTimeLeft) : 0;
        const double stepNs = cost.stepNs.value_or(usualStepNs_);
        const double busyShare = std::min(stepCores, 1.0);
        const auto& [loading, step] = batches[index] = {
            {std::max(cost.waitingNs * ownShareOfWaiting_ - savedNs * (1 - stageComputes), 0.0),
             std::max((cost.computingNs - savedNs * stageComputes) * computingFactor + moreSendingNs, 0.0)},
            {stepNs * (1 - busyShare), stepNs * busyShare, std::max(stepCores, 1.0)}};
        stepsNs += stepNs;
        serialNs += loading.waitingNs + loading.computingNs / std::min(cores, 1.0) + step.waitingNs +
                    step.computingNs * std::max(step.threads / cores, 1.0);
    }
    Pace pace{.batchNs = serialNs / static_cast<double>(count),
              .moreBytes = static_cast<std::int64_t>(bytesWith(settings) - bytesWith(recorded_))};
    double startNs = 0;
    if (settings.workers > 0) {
        const std::vector<double> endsNs = replayEpoch(
            batches, {settings.workers, std::max(settings.prefetch, 1U), settings.isInOrder, cores, receivingNs});
        // Workers that start together deliver in rounds, so whole rounds are timed.
        const std::size_t timed = (count - 1 - warmUp) / settings.workers * settings.workers;
        pace.batchNs = (endsNs[warmUp + timed] - endsNs[warmUp]) / static_cast<double>(timed);
        const double eachStartNs = loader.startUpNs.count() > 0 && recorded_.workers > 0
                                       ? static_cast<double>(loader.startUpNs.median())
                                       : usualStartUpNs;
        startNs = std::max(endsNs[warmUp] - pace.batchNs * static_cast<double>(warmUp + 1), 0.0) +
                  (settings.keepsWorkers ? 0 : eachStartNs * std::max(settings.workers / std::max(cores, 1.0), 1.0));
    }
    pace.batchNs = std::max({pace.batchNs, loader.gpu.batchNs(), 1.0});
    const double workingNs = std::max(stepsNs / static_cast<double>(count), loader.gpu.batchNs());
    pace.waitShare = std::clamp(1 - workingNs / pace.batchNs, 0.0, 1.0);
    if (loader.batchesPerEpoch) pace.epochNs = startNs + pace.batchNs * static_cast<double>(*loader.batchesPerEpoch);
    return pace;
}

double PaceModel::bytesWith(const PaceSettings& settings) const {
    const auto batchBytes = static_cast<double>(loader_->batchBytes.median());
    // A worker holds a batch's samples while it joins them.
    const double workerBytes =
        loader_->workerBytes > 0 ? static_cast<double>(loader_->workerBytes) : usualWorkerBytes + batchBytes;
    return settings.workers * (workerBytes + settings.prefetch * batchBytes);
}

std::vector<std::uint32_t> PaceModel::workerChoices(const PaceSettings& settings) const {
    constexpr double mostAdvised = 64;
    // Workers that mostly wait need few cores.
    const double most =
        std::clamp(1.5 * settings.cores.value_or(cores_) / std::max(computingShare_, 0.05), 8.0, mostAdvised);
    std::vector<std::uint32_t> choices;
    for (std::uint32_t workers = 0; workers <= most; workers += workers < 8    ? 1
                                                                : workers < 16 ? 2
                                                                : workers < 32 ? 4
                                                                               : 8)
        choices.push_back(workers);
    for (const std::uint32_t workers : {recorded_.workers, settings.workers}) {
        if (!std::ranges::binary_search(choices, workers))
            choices.insert(std::ranges::lower_bound(choices, workers), workers);
    }
    return choices;
}

PaceSettings PaceModel::cheapest(PaceSettings base) const {
    constexpr double goodEnough = 1.1;
    constexpr std::uint32_t deepPrefetch = 8;
    const std::vector<std::uint32_t> choices = workerChoices(base);
    const std::uint32_t usualPrefetch = base.prefetch;
    const auto with = [&](std::uint32_t workers, std::uint32_t prefetch) {
        base.workers = workers;
        base.prefetch = prefetch;
        return base;
    };
    const double bestNs = std::min(predict(with(choices.back(), std::max(usualPrefetch, deepPrefetch))).batchNs,
                                   predict(with(0, usualPrefetch)).batchNs);
    for (const std::uint32_t workers : choices) {
        if (predict(with(workers, usualPrefetch)).batchNs <= goodEnough * bestNs) return base;
        if (workers > 0 && usualPrefetch < deepPrefetch &&
            predict(with(workers, deepPrefetch)).batchNs <= goodEnough * bestNs)
            return base;
    }
    return base;
}

std::string PaceModel::gainOf(const PaceSettings& settings, const Pace& pace) const {
    const double ratio = recordedPace_.batchNs / pace.batchNs;
    std::string text = formatCount(settings.workers, "worker");
    if (settings.workers > 0 && settings.prefetch != recorded_.prefetch)
        text += fmt::format(" and a prefetch of {}", settings.prefetch);
    text += std::abs(ratio - 1) < 0.05 ? ": as fast as recorded" : fmt::format(": {:.1f} times as fast", ratio);
    const auto bytes = static_cast<std::uint64_t>(std::abs(pace.moreBytes));
    return bytes < MiB ? text
                       : fmt::format("{}, {} {}", text, formatBytes(bytes), pace.moreBytes > 0 ? "more" : "less");
}

std::optional<std::string> PaceModel::caveatOnDrift(const PaceSettings& settings) const {
    constexpr double leastRatio = 1.15;
    const std::deque<BatchCost>& batches = loader_->batches;
    std::vector<double> computingNs(std::min(batches.size(), mostReplayedBatches));
    std::transform(batches.end() - std::ssize(computingNs), batches.end(), computingNs.begin(),
                   std::mem_fn(&BatchCost::computingNs));
    const std::optional<Drift> drift = driftOf(computingNs);
    if (!drift) return std::nullopt;
    const double quickestNs = predict(settings, drift->lowest / drift->mean).batchNs;
    const double slowestNs = predict(settings, drift->highest / drift->mean).batchNs;
    if (slowestNs < leastRatio * quickestNs) return std::nullopt;
    const auto duration = [](double ns) { return durationOf(static_cast<std::uint64_t>(ns)); };
    return fmt::format("Loading computed for {} a batch in one part of the recording and for {} in another, as on a "
                       "shared machine or with sorted data. At those speeds a batch would take from {} to {}.",
                       duration(drift->lowest), duration(drift->highest), duration(quickestNs), duration(slowestNs));
}

std::vector<std::string> PaceModel::unknowns(const PaceSettings& settings) const {
    const LoaderTimes& loader = *loader_;
    const bool addsWorkers = settings.workers > std::max(recorded_.workers, 1U);
    std::vector<std::string> unknowns;
    if (std::optional<std::string> drift = caveatOnDrift(settings)) unknowns.push_back(std::move(*drift));
    if (addsWorkers && computingShare_ < 0.8) {
        unknowns.push_back(
            fmt::format("{} of loading is waiting, and each wait is taken to stay as long. A disk, a network or a "
                        "server that saturates would give less.",
                        formatPercent(1 - computingShare_)));
    }
    if (addsWorkers && computingShare_ >= 0.2)
        unknowns.emplace_back("Each core is taken to be as quick as the recorded ones. Two threads of one core, or "
                              "other programs, give less.");
    if (settings.workers > 0 && recorded_.workers == 0) {
        unknowns.emplace_back(
            "No worker was recorded, so its memory and the hand-over of its batches are typical figures. It "
            "computes on one thread, where the main process may have used several.");
    }
    if (addsWorkers && loader.declared.isStream)
        unknowns.emplace_back("The stream must divide its data among that many workers, and have that many shards.");
    if (addsWorkers && loader.gpu.busyShare()) {
        unknowns.push_back(fmt::format(
            "The GPU was busy {} of the time, so a batch is taken to need {} of it. Other programs on it, and kernels "
            "that wait for other ranks, count as busy too, and would leave more to gain.",
            formatPercent(*loader.gpu.busyShare()), durationOf(static_cast<std::uint64_t>(loader.gpu.batchNs()))));
    } else if (addsWorkers && loader.feedsGpu) {
        unknowns.emplace_back("The step is timed on the host. If the GPU was still at work while the loop waited, its "
                              "own pace sets a lower limit.");
    }
    if (loader.stepCpuNs.count() == 0)
        unknowns.emplace_back("The trace does not say what the step computes, so it is taken to keep one core busy.");
    if (settings.stageTimeLeft == 0 && !settings.changedStage.empty())
        unknowns.emplace_back("A cache's own memory is not counted.");
    return unknowns;
}

}  // namespace loaderscope::inline findings
