#pragma once

#include "core/findings/owners/census_log.h"
#include "core/trace/events/model_events.h"
#include "core/trace/events/run_events.h"
#include "core/views/index/usage_curve.h"

#include <limits>
#include <unordered_map>

namespace loaderscope::inline views {

/// The end of something that has not ended.
inline constexpr std::int64_t neverNs = std::numeric_limits<std::int64_t>::max();

struct BatchLife {
    event::BatchBegan start;
    Moment began;
    std::optional<Moment> ready;
    std::optional<Moment> delivered;
    std::optional<Moment> consumed;
    std::int64_t waitNs = 0;
    std::uint32_t rank = 0;
    std::uint32_t loaderNumber = 0;  ///< Among its rank's loaders, in order of first use.
    std::optional<float> loss;
    bool isGuess = false;  ///< See BatchDelivered.
};

/// From the delivery of its first batch to the optimizer's update.
struct OptimizerStep {
    BatchId first{};
    BatchId last{};
    Moment began;
    Moment taken;
};

/// What one rank's model has done.
struct TrainingHistory {
    std::vector<OptimizerStep> steps;
    std::vector<BatchId> withLoss;  ///< In order of delivery.
    MaxPyramid lossRanks;           ///< For each of those a number that rises with the loss, and is greatest for NaN.
};

/// A thread of work. The consumer's own has no worker.
struct LaneKey {
    std::uint32_t rank = 0;
    std::optional<std::uint32_t> worker;
    auto operator<=>(const LaneKey&) const = default;
};

struct StageSpan {
    std::int64_t startNs = 0;
    std::int64_t endNs = 0;
    BatchId batch{};
    std::uint32_t stage = 0;  ///< Into History::stageNames().
};

using Lanes = std::map<LaneKey, std::vector<StageSpan>>;  ///< Each in order of ending.

struct SpaceHistory : UsageCurve {
    std::vector<std::pair<std::int64_t, std::uint64_t>> deviceUsedBytes;  ///< Each reading, after its time.
    std::vector<std::pair<std::int64_t, std::uint64_t>> processUsedBytes;
    std::uint64_t peakDeviceUsedBytes = 0;
};

/// An index over a whole run, for the queries that look across time. It grows with the batches, but hardly with the
/// events in them: stages and blocks are RangeIndex's.
class History {
public:
    /// Up to this many events, memory curves have every change.
    static constexpr Sequence exactEvents = 1 << 19;

    /// `state` is that just after the event.
    void apply(const Event& event, const State& state);
    /// In the place of the events that it stands for. `visit` gets those that it holds. False if one is malformed.
    bool apply(const HistoryChunk& historyChunk, const std::function<void(const Event&)>& visit);

    const Moment& head() const { return head_; }

    const BatchLife* batch(BatchId id) const;
    const std::vector<BatchId>& deliveries() const { return deliveries_; }
    const BatchLife& delivery(std::size_t position) const { return batches_.at(deliveries_[position]); }
    const std::map<std::uint32_t, std::vector<BatchId>>& deliveriesByRank() const { return deliveriesByRank_; }
    std::size_t deliveriesUpTo(Sequence sequence) const;
    const BatchLife* batchNumbered(std::uint64_t number) const;
    std::optional<std::uint64_t> batchesPerEpoch(LoaderId loader) const;
    /// As in BatchLife, for a loader that has been declared.
    std::uint32_t loaderNumber(LoaderId loader) const { return loaders_.at(loader).number; }

    const std::map<std::uint32_t, TrainingHistory>& trainingByRank() const { return trainingByRank_; }
    /// Whether an optimizer step lies between the deliveries of the two, which are of one rank.
    bool hasStepBetween(const BatchLife& earlier, const BatchLife& later) const;

    const std::vector<std::string>& stageNames() const { return stageNames_; }
    std::uint32_t stageNumber(const std::string& name) const;
    /// A span for the loading of each batch, with no stage.
    const Lanes& loads() const { return loads_; }
    const std::map<SpaceId, SpaceHistory>& spaces() const { return spaces_; }

    const CensusLog& censuses() const { return censuses_; }
    /// "Main process", "Worker 1", "Process 4312". Workers of one number share their name from epoch to epoch.
    const std::string& processNameOf(std::uint32_t thread) const;

    /// Numbers the lines that allocate, in order of first use, so that a site keeps its colour all through a run.
    std::uint32_t siteNumber(StackId stack) const;

    /// An event at or before the given time, from which a short scan reaches it.
    Sequence sequenceBefore(std::int64_t timeNs) const;

private:
    struct LoaderRecord {
        std::uint32_t rank = 0;
        std::uint32_t number = 0;
        std::uint64_t delivered = 0;
        std::optional<std::uint64_t> batchesPerEpoch;
    };

    void applyAtHead(const Event& event);
    void applyToBatches(const Event& event);
    void noteProcess(const Event& event);
    void addLoss(const event::LossSeen& seen);
    void addStep(const event::StepTaken& taken);

    Moment head_;
    std::vector<UsageCurve::Change> sparseTimes_;
    std::unordered_map<BatchId, BatchLife> batches_;
    std::vector<BatchId> deliveries_;
    std::unordered_map<std::uint64_t, BatchId> batchByNumber_;
    std::map<LoaderId, LoaderRecord> loaders_;
    std::map<std::uint32_t, std::uint32_t> loadersByRank_;
    std::map<std::uint32_t, std::vector<BatchId>> deliveriesByRank_;
    std::map<std::uint32_t, TrainingHistory> trainingByRank_;
    std::vector<std::string> stageNames_;
    Lanes loads_;
    std::map<SpaceId, SpaceHistory> spaces_;
    CensusLog censuses_;
    std::unordered_map<std::uint32_t, std::uint32_t> processOfThread_;
    std::unordered_map<std::uint32_t, std::string> processNames_;
    std::uint32_t lastThread_ = 0;
    std::unordered_map<StackId, std::uint32_t> siteNumbers_;
    std::unordered_map<StackId, std::string> siteOfStack_;
    std::unordered_map<std::string, std::uint32_t> numberOfSite_;
};

}  // namespace loaderscope::inline views
