#pragma once

#include "core/views/index/history.h"

namespace loaderscope::inline views {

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
    StackId stack{};
    std::uint32_t thread = 0;
    bool isOfBatch = false;
};

struct SpaceIndex : UsageCurve {
    std::vector<BlockSpan> blocks;  ///< By start.
    MaxPyramid blockEndsNs;
};

/// An index of every stage, block and object in one stretch of a run, which for most runs is all of it. What outlives
/// the stretch has no end here.
class RangeIndex {
public:
    /// The stretch begins after that state.
    explicit RangeIndex(const State& before = {});

    /// `state` is that just after the event, and `history` has the event already.
    void apply(const Event& event, const State& state, const History& history);

    Sequence first() const { return first_; }
    Sequence end() const { return end_; }
    std::int64_t firstNs() const { return firstNs_; }
    std::int64_t lastNs() const { return lastNs_; }

    const Lanes& lanes() const { return lanes_; }
    const std::map<SpaceId, SpaceIndex>& spaces() const { return spaces_; }
    std::optional<NodeRecord> node(NodeId id) const;
    /// Frees after the first, and refused accesses.
    std::vector<Sequence> misusesOf(NodeId block) const;
    /// The newest batch that holds the sample, or failed on it.
    BatchId lastBatchWith(std::uint64_t sample) const;

private:
    struct IndexedNode {
        NodeRecord record;
        SpaceIndex* space = nullptr;
        std::size_t span = 0;
    };

    void addBlock(const event::Allocated& allocation, const Moment& allocated);
    /// False if it is unknown, or has ended before.
    bool endNode(NodeId id, const Moment& now);

    Sequence first_;
    Sequence end_;
    std::int64_t firstNs_;
    std::int64_t lastNs_;
    Lanes lanes_;
    std::map<SpaceId, SpaceIndex> spaces_;
    std::unordered_map<NodeId, IndexedNode> nodes_;
    std::multimap<NodeId, Sequence> misuses_;
    std::unordered_map<std::uint64_t, BatchId> batchBySample_;
};

}  // namespace loaderscope::inline views
