#pragma once

#include "core/analysis/max_pyramid.h"
#include "core/events/run_events.h"
#include "core/state/state.h"

#include <limits>
#include <unordered_map>

namespace loaderscope {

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

/// When a block or object began and ended. The rest is in the event at `created`.
struct NodeRecord {
    Sequence created = 0;
    std::optional<Sequence> ended;  ///< A block's first free.
    std::int64_t createdNs = 0;
    std::int64_t endedNs = neverNs;
};

struct BlockSpan {
    NodeId block{};
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    std::int64_t startNs = 0;
    BatchId batch{};
    StackId stack{};
};

struct SpaceHistory {
    struct Change {
        Sequence sequence;
        std::int64_t timeNs;
    };
    std::vector<Change> changes;
    MaxPyramid allocatedBytes;  ///< After each change, like reservedBytes.
    MaxPyramid reservedBytes;
    std::vector<std::pair<std::int64_t, std::uint64_t>> deviceUsedBytes;  ///< Each reading, after its time.
    std::uint64_t peakDeviceUsedBytes = 0;

    std::vector<BlockSpan> blocks;  ///< By start.
    MaxPyramid blockEndsNs;
};

/// An index over a whole run, for the queries that look across time. It keeps positions and sizes, and leaves details
/// in the trace.
class History {
public:
    /// `state` is that just after the event.
    void apply(const Event& event, const State& state);

    const Moment& head() const { return head_; }

    const BatchLife* batch(BatchId id) const;
    const std::vector<BatchId>& deliveries() const { return deliveries_; }
    const BatchLife& delivery(std::size_t position) const { return batches_.at(deliveries_[position]); }
    const std::map<std::uint32_t, std::vector<BatchId>>& deliveriesByRank() const { return deliveriesByRank_; }
    std::size_t deliveriesUpTo(Sequence sequence) const;
    const BatchLife* batchNumbered(std::uint64_t number) const;
    /// The newest batch that holds the sample, or failed on it.
    BatchId lastBatchWith(std::uint64_t sample) const;
    std::optional<std::uint64_t> batchesPerEpoch(LoaderId loader) const;
    /// As in BatchLife, for a loader that has been declared.
    std::uint32_t loaderNumber(LoaderId loader) const { return loaders_.at(loader).number; }

    const std::vector<std::string>& stageNames() const { return stageNames_; }
    /// Each in order of ending.
    const std::map<LaneKey, std::vector<StageSpan>>& lanes() const { return lanes_; }
    const std::map<SpaceId, SpaceHistory>& spaces() const { return spaces_; }

    const NodeRecord* node(NodeId id) const;
    /// Frees after the first, and refused accesses.
    std::vector<Sequence> misusesOf(NodeId block) const;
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

    void applyToBatches(const Event& event);
    void applyToNodes(const Event& event, const State& state);
    void applyStage(const event::StageEnded& ended);
    void noteUsage(SpaceId space, const State& state);
    void applyCounter(const event::CounterRead& counter, const State& state);

    Moment head_;
    std::vector<std::int64_t> sparseTimesNs_;
    std::unordered_map<BatchId, BatchLife> batches_;
    std::vector<BatchId> deliveries_;
    std::unordered_map<std::uint64_t, BatchId> batchByNumber_;
    std::unordered_map<std::uint64_t, BatchId> batchBySample_;
    std::map<LoaderId, LoaderRecord> loaders_;
    std::map<std::uint32_t, std::uint32_t> loadersByRank_;
    std::map<std::uint32_t, std::vector<BatchId>> deliveriesByRank_;
    std::vector<std::string> stageNames_;
    std::map<LaneKey, std::vector<StageSpan>> lanes_;
    std::map<SpaceId, SpaceHistory> spaces_;
    std::unordered_map<NodeId, NodeRecord> nodes_;
    std::unordered_map<NodeId, std::size_t> liveSpans_;
    std::multimap<NodeId, Sequence> misuses_;
    std::unordered_map<StackId, std::uint32_t> siteNumbers_;
    std::unordered_map<StackId, std::string> siteOfStack_;
    std::unordered_map<std::string, std::uint32_t> numberOfSite_;
};

}  // namespace loaderscope
