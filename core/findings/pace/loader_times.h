#pragma once

#include "core/findings/evidence/processes.h"
#include "core/findings/evidence/statistics.h"
#include "core/findings/pace/gpu_pace.h"
#include "core/findings/pace/load_profile.h"

#include <deque>

namespace loaderscope::inline findings {

/// What one batch has cost, on a core of its own.
struct BatchCost {
    float computingNs = 0;
    float waitingNs = 0;          ///< For anything but a core. It includes stolen time.
    std::optional<float> stepNs;  ///< Absent where the step before it was not timed.
    std::vector<float> stageNs;   ///< In the order of LoaderTimes::stages.
};

/// Where one loader's time goes, and all that a prediction of its pace rests on.
struct LoaderTimes {
    /// A stage that comes after the loading of a batch. Its time is an average.
    struct LaterStage {
        static constexpr std::string_view handOver = "Hand-over";
        static constexpr std::string_view pinning = "Pinning";
        static constexpr std::string_view copy = "Copy to GPU";

        std::string_view name;
        double ns = 0;
    };
    /// Those that take at least a twentieth of the time of loading.
    std::vector<LaterStage> laterStages() const;

    event::LoaderCreated declared;
    LoadProfile profile;
    std::vector<std::string> stages;
    std::deque<BatchCost> batches;  ///< The newest few thousand, without each worker's first of an epoch.
    std::uint64_t deliveries = 0;
    std::optional<std::uint64_t> batchesPerEpoch;
    std::uint64_t loadingNs = 0;
    RunningQuantiles batchBytes;
    std::size_t fields = 0;
    RunningQuantiles handOverNs;  ///< That the loop took to receive a batch which was ready.
    RunningQuantiles startUpNs;   ///< From an epoch's beginning to its first batch's.
    std::uint64_t pinningNs = 0;
    std::uint64_t copyingNs = 0;
    bool feedsGpu = false;
    GpuPace gpu;
    std::uint64_t workerBytes = 0;  ///< The most that one worker had to itself. 0 if none was read.
    /// What the loop's process has computed for a batch, besides loading it.
    RunningQuantiles stepCpuNs;
};

/// Of a batch that a worker had ready `sinceReadyNs` before its delivery. Only what the loop has waited of that time
/// can be told from time in the queue.
std::uint64_t handOverNsOf(const event::BatchDelivered& delivered, std::int64_t sinceReadyNs);

/// Gathers the times of each loader.
class LoadingTimes {
public:
    /// The others already include the event.
    void apply(const Event& event, const State& state, const Deliveries& deliveries, const Processes& processes);

    const std::map<LoaderId, LoaderTimes>& loaders() const { return loaders_; }
    /// The one that has delivered most, of the lowest rank. Null if none has.
    const LoaderTimes* busiest() const;
    const LoaderTimes* loaderOrBusiest(LoaderId loader) const;
    /// Of all loaders together.
    LoadProfile profile() const;
    /// For each of the ranks on one machine. 0 if the machine was not read.
    double coresPerRank(const Catalog& catalog) const;

private:
    /// A process that takes batches.
    struct Taker {
        LoaderId loader{};
        std::optional<std::int64_t> epochBeganNs;
        std::optional<std::uint64_t> cpuNs;  ///< At the last delivery.
        SpaceId gpu{};                       ///< That it last copied to.
    };

    void addDelivery(const Delivery& delivery, const Event& event, std::int64_t nowNs, Taker& taker);
    void addBusyReading(const event::CounterRead& read);
    void addReading(const event::ProcessRead& read, const ProcessRecord& process);

    std::map<LoaderId, LoaderTimes> loaders_;
    std::map<std::uint32_t, Taker> takers_;
    std::map<LoaderId, std::uint32_t> takerOfLoader_;
    double cores_ = 0;
    std::size_t mostRanks_ = 0;
};

}  // namespace loaderscope::inline findings
