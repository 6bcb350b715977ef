#pragma once

#include "core/trace/events/event.h"
#include "core/trace/events/memory_events.h"

#include <cstdint>
#include <map>
#include <vector>

namespace loaderscope::inline findings {

/// A stream and a pool. The allocator's model takes its number in the place of a stream.
struct Lane {
    std::uint64_t privatePool = 0;
    /// It got a fixed segment although segments were expandable, as private pools do in older releases.
    bool staysFixed = false;
};

/// Numbers the lanes of one GPU, and notices when a private pool has lost its owner.
class LaneTable {
public:
    std::uint32_t numberOf(std::uint64_t stream, std::uint64_t privatePool);
    /// Returns the number of the segment's lane.
    std::uint32_t noteSegment(const event::SegmentMapped& segment, bool areSegmentsExpandable);
    /// Nothing marks the end of a graph, but only after it does its pool give memory back. Returns the lanes of the
    /// pool that first does so in this event.
    std::vector<std::uint32_t> lanesReleasedBy(const Event& event);

    const std::vector<Lane>& all() const { return lanes_; }

private:
    struct PrivateSegment {
        std::uint64_t pool = 0;
        std::uint64_t bytes = 0;
    };

    std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint32_t> numbers_;  ///< By pool and stream.
    std::vector<Lane> lanes_;
    std::map<SegmentId, PrivateSegment> privateSegments_;  ///< Of the pools that still have their owners.
};

}  // namespace loaderscope::inline findings
