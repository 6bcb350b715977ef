#pragma once

#include "core/base/map_shortcuts.h"
#include "core/trace/events/loader_events.h"
#include "core/trace/events/memory_events.h"
#include "core/trace/events/object_events.h"
#include "core/trace/events/verdict.h"

#include <map>
#include <memory>

namespace loaderscope::inline trace {

class UndoLog;
struct Event;

struct Release {
    struct Freer {
        event::ObjectCreated creation;
        Moment created;
        LOADERSCOPE_FIELDS(creation, created)
    };

    /// Its `object` is None if unknown.
    const event::ObjectCreated& by() const;
    Moment byCreated() const { return freer ? freer->created : Moment{}; }

    Moment at;
    std::shared_ptr<const Freer> freer;  ///< A copy, as the object is usually about to die. Few frees have one.
    LOADERSCOPE_FIELDS(at, freer)
};

struct BlockState {
    event::Allocated allocation;
    Moment allocated;
    std::vector<Release> releases;  ///< More than one is a double free.
    std::uint32_t holders = 0;      ///< Links that point here.
    bool freeDeferred = false;
    LOADERSCOPE_FIELDS(allocation, allocated, releases, holders, freeDeferred)

    bool live() const { return releases.empty(); }
};

struct Link {
    Relation relation = Relation::Owns;
    bool inferred = false;
    Moment since;
    LOADERSCOPE_FIELDS(relation, inferred, since)
};

struct ObjectState {
    event::ObjectCreated creation;
    Moment created;
    bool destroyed = false;
    std::map<NodeId, Link> links;  ///< By target.
    std::optional<event::TensorDescribed> tensor;
    LOADERSCOPE_FIELDS(creation, created, destroyed, links, tensor)
};

enum class BatchPhase : std::uint8_t { Loading, Ready, Delivered, Consumed };

struct BatchState {
    event::BatchBegan start;
    BatchPhase phase = BatchPhase::Loading;
    LOADERSCOPE_FIELDS(start, phase)
};

struct SpaceUsage {
    std::uint64_t allocatedBytes = 0;
    std::uint64_t reservedBytes = 0;  ///< Segments, and blocks outside any.
    std::optional<std::uint64_t> deviceUsedBytes;
    std::optional<std::uint64_t> deviceBusyPercent;
    LOADERSCOPE_FIELDS(allocatedBytes, reservedBytes, deviceUsedBytes, deviceBusyPercent)
};

/// Everything that exists just after one event: a fold over the events up to it, and a value that can be stored.
///
/// What an event ends (a block, object or batch) is still here, marked so, until the next event. A freed block stays
/// for as long as a link points to it. Events that name unknown ids change nothing, since a trace may start mid-run.
struct State {
    void apply(const Event& event, UndoLog* undoLog = nullptr);

    /// What the clock will show after that event, if it comes next.
    std::int64_t timeAfter(const Event& event) const;

    /// Null where there is none.
    const BlockState* block(NodeId id) const;
    const ObjectState* object(NodeId id) const;
    const BatchState* batch(BatchId id) const;
    SpaceUsage usage(SpaceId id) const;
    /// A free at this moment.
    Release releaseBy(NodeId freer) const;

    std::uint64_t eventCount = 0;
    Moment now;  ///< Of the last event applied.
    bool paused = false;
    std::map<SpaceId, SpaceUsage> spaces;
    std::map<SegmentId, event::SegmentMapped> segments;
    std::map<NodeId, BlockState> blocks;
    std::map<NodeId, ObjectState> objects;
    std::map<BatchId, BatchState> batches;

    std::int64_t lastStampNs = 0;
    std::vector<NodeId> endedNodes;
    BatchId endedBatch{};
    LOADERSCOPE_FIELDS(eventCount, now, paused, spaces, segments, blocks, objects, batches, lastStampNs, endedNodes,
                       endedBatch)

    MapShortcuts<decltype(blocks)> shortcuts;  ///< Each rule asks about the newest event's block.
};

}  // namespace loaderscope::inline trace
