#include "core/sources/snapshot/summary.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace loaderscope::inline sources {

void SnapshotFigures::add(const SnapshotDevice& device) {
    std::set<std::uint64_t> seenStreams;
    std::set<std::uint64_t> seenPools;
    for (const SnapshotSegment& segment : device.segments) {
        reservedBytes += segment.bytes;
        seenStreams.insert(segment.stream);
        if (segment.privatePool != 0) seenPools.insert(segment.privatePool);
    }
    std::uint64_t liveBytes = 0;
    for (const SnapshotBlock& block : device.blocks) {
        if (!block.pendingFree) allocatedBytes += block.bytes;
        liveBytes += block.requestedBytes;
    }
    requestedBytes += liveBytes;
    // Signed, since a trace without its frees would take the total below zero.
    auto peakBytes = static_cast<std::int64_t>(liveBytes);
    for (const SnapshotEvent* event : std::views::reverse(device.events)) {
        if (event->action == SnapshotAction::Alloc) {
            liveBytes -= event->bytes;
            seenStreams.insert(event->stream);
            ++allocations;
        }
        if (event->action == SnapshotAction::FreeCompleted) liveBytes += event->bytes;
        if (event->action == SnapshotAction::OutOfMemory) ++failures;
        peakBytes = std::max(peakBytes, static_cast<std::int64_t>(liveBytes));
    }
    peakRequestedBytes += static_cast<std::uint64_t>(peakBytes);
    segments += device.segments.size();
    events += device.events.size();
    streams += seenStreams.size();
    privatePools += seenPools.size();
}

}  // namespace loaderscope::inline sources
