#pragma once

#include "core/trace/events/profile_events.h"
#include "core/trace/state/catalog.h"
#include "core/trace/state/state.h"

namespace loaderscope::inline findings {

/// What the events of one batch add up to.
struct BatchRecord {
    struct Sample {
        std::uint64_t index = 0;
        std::uint64_t storedBytes = 0;
        std::optional<std::uint64_t> asked;
        std::optional<std::uint64_t> contentHash;
        std::string key;
        bool isSamplerPadding = false;
        std::uint32_t fileHash = 0;    ///< Of its file's path and its offset there. 0 if it has none.
        std::uint32_t valuesHash = 0;  ///< See BatchHashed.
    };
    struct Work {
        std::uint64_t totalNs = 0;
        std::uint64_t slowestNs = 0;
        std::string slowestStage;
        Moment slowestEnded;
    };
    struct Field {
        event::TensorDescribed tensor;  ///< The newest description.
        Moment collated;                ///< Of the first.
    };

    /// Null for a slot that no SampleRead filled.
    const Sample* sampleIn(std::size_t slot) const;
    /// Over all fields, without padding.
    std::uint64_t dataBytesIn(std::size_t slot) const;
    /// With padding.
    std::uint64_t bytes() const;
    /// From its beginning until it was ready.
    std::uint64_t elapsedNs() const;
    /// Of the time in which its thread could run, the part in which it had no core.
    double queuedShare() const;
    /// The elapsed time of the hook's own computing, which is never sampled, and which a bare run would not have.
    std::uint64_t hookNs() const;
    std::uint64_t allStagesNs() const;
    /// The time of its stages, less what its thread spent waiting for a core.
    std::uint64_t ownNs() const;

    event::BatchBegan start;
    std::int64_t beganNs = 0;
    bool isWorkersFirst = false;  ///< Of the epoch.
    std::optional<std::uint64_t> cpuNs;
    std::optional<std::uint64_t> queuedNs;
    std::map<std::string, std::uint64_t> stageNs;
    std::map<std::size_t, Sample> samples;  ///< By slot.
    std::map<std::uint64_t, Work> work;     ///< By sample.
    std::map<std::string, Field> fields;
    std::int64_t readyNs = 0;
    std::vector<std::pair<event::StackSampled, StackId>> stackSamples;
    bool hadFullCollection = false;
};

/// A batch as it reaches the training loop.
struct Delivery {
    BatchRecord batch;
    /// Past the run's warm-up, and not the first of an epoch.
    bool steady = false;
    /// Steady, and with no pause since the batch before, which would have let the workers catch up.
    bool timed = false;
    std::uint64_t waitNs = 0;
    std::uint64_t ownWaitNs = 0;  ///< For this very batch, which a loop that reads ahead has waited for earlier.
    std::uint64_t loopNs = 0;     ///< Since the loader's previous delivery.
};

/// Follows batches from their first event to their delivery, so that rules count only what the loop received.
class Deliveries {
public:
    /// Of what one loader has delivered.
    struct Totals {
        std::uint64_t batches = 0;
        std::uint64_t samples = 0;
        std::uint64_t laterWaitNs = 0;  ///< For all but the first batch of each epoch.
        std::size_t mostFloatFields = 0;
    };

    /// `state` and `catalog` already include the event.
    void apply(const Event& event, const State& state, const Catalog& catalog);

    /// Null unless the newest event is a delivery.
    const Delivery* now() const { return now_ ? &*now_ : nullptr; }
    /// Whether levels are read at the newest event: at each steady delivery or, for a source without batches, at even
    /// times after start-up.
    bool isReadingDue() const { return readingDue_; }
    /// How far the run has come, in batches delivered or, for a source without batches, in seconds.
    double step() const { return step_; }
    std::string_view stepName() const { return countsBatches_ ? "batch" : "second"; }
    /// Null once the batch is delivered.
    const BatchRecord* inFlight(BatchId batch) const;
    const std::map<LoaderId, Totals>& totals() const { return totals_; }
    std::uint64_t batchesOf(LoaderId loader) const;
    /// From the first delivery to the newest.
    std::uint64_t spanNs() const { return spanNs_; }
    /// Deliveries that no rule saw, since the batch's beginning was not recorded or is forgotten.
    std::uint64_t unfollowed() const { return unfollowed_; }

private:
    struct Pace {
        std::uint32_t epoch = 0;
        Moment last;
        std::map<std::optional<std::uint32_t>, std::uint32_t> epochOfWorker;
    };

    BatchRecord* record(BatchId batch);
    void begin(const event::BatchBegan& began, const Moment& now);
    void addStage(const event::StageEnded& ended, const Moment& now);
    void describe(const event::TensorDescribed& tensor, const Moment& now);
    void deliver(const event::BatchDelivered& delivered, const State& state, const Catalog& catalog);

    std::map<BatchId, BatchRecord> inFlight_;
    std::map<LoaderId, Pace> paces_;
    std::map<LoaderId, Totals> totals_;
    std::optional<std::int64_t> firstDeliveryNs_;
    std::uint64_t spanNs_ = 0;
    std::uint64_t unfollowed_ = 0;
    std::optional<Delivery> now_;
    std::size_t mostRanks_ = 0;
    Sequence lastPause_ = 0;
    std::int64_t lastReadingNs_ = 0;
    bool readingDue_ = false;
    bool countsBatches_ = false;
    double step_ = 0;
};

/// The live blocks that hold the tensor and were allocated for its batch or mapped to receive it, each once. Memory
/// that a batch merely looks into, such as a dataset's own, is left out.
std::vector<const BlockState*> storageOfBatch(const event::TensorDescribed& tensor, const State& state);

}  // namespace loaderscope::inline findings
