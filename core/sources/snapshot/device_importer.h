#pragma once

#include "core/sources/snapshot/segment_map.h"
#include "core/sources/snapshot/snapshot.h"
#include "core/trace/events/event.h"

#include <cstdint>
#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

namespace loaderscope::inline sources {

/// Where imported events go, and what they need from the trace around them.
class ImportTarget {
public:
    virtual ~ImportTarget() = default;
    virtual void append(const Event& event) = 0;
    virtual std::uint64_t newId() = 0;
    virtual StackId stackOf(std::uint32_t stack) = 0;
    /// The step that the program is in.
    virtual BatchId currentBatch() = 0;
};

/// Turns one device's part of a snapshot into events: begin(), playNext() for each of its events, and end().
class DeviceImporter {
public:
    DeviceImporter(SpaceId space, ImportTarget& target);
    DeviceImporter(const DeviceImporter&) = delete;
    DeviceImporter& operator=(const DeviceImporter&) = delete;

    /// Brings the state to what it was before the first event. `device` must live while it is played.
    void begin(const SnapshotDevice& device, const AllocatorSettings& settings, Stamp stamp);
    /// Null after the last.
    const SnapshotEvent* next() const;
    void playNext(Stamp stamp);
    /// Brings the state to that of the segments.
    void end(Stamp stamp);

    /// Events that contradicted the state, and differences that end() had to make up.
    std::uint64_t mismatches() const { return mismatches_; }

private:
    struct LiveBlock {
        NodeId id{};
        std::uint64_t requestedBytes = 0;
        bool freeDeferred = false;
    };
    using Blocks = std::map<std::uint64_t, LiveBlock>;

    bool endsBlock(const SnapshotEvent& event) const;
    /// Takes up a snapshot. Undoes its events, newest first, and notes what only the final state tells about them.
    std::pair<SegmentMap, std::vector<SnapshotBlock>> rewind(const SnapshotDevice& device,
                                                             const AllocatorSettings& settings);

    /// Returns the number of changes.
    std::uint64_t reconcile(const SegmentMap& segments, std::vector<SnapshotBlock> blocks);
    void allocate(SnapshotBlock block, std::uint64_t nextAddress);
    Blocks::iterator free(Blocks::iterator block);
    void deferFree(LiveBlock& block);
    void announceRelease();
    template <class Kind> void emit(Kind what) { target_.append(Event(stamp_, std::move(what))); }

    const SpaceId space_;
    ImportTarget& target_;
    SegmentMap segments_;
    Blocks blocks_;
    std::uint64_t mismatches_ = 0;

    const SnapshotDevice* device_ = nullptr;
    AllocatorSettings settings_;
    std::size_t next_ = 0;
    std::size_t releaseEnd_ = 0;  ///< Of the last run of releases that was announced.
    bool requestsEndBlocks_ = false;
    bool reconciling_ = false;
    Stamp stamp_;
    /// By the event that made them.
    std::unordered_map<std::size_t, SnapshotSegment> madeSegments_;
    std::unordered_map<std::size_t, std::uint64_t> survivingBlockBytes_;
};

}  // namespace loaderscope::inline sources
