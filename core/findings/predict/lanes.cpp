#include "core/findings/predict/lanes.h"

#include "core/trace/events/event.h"

#include <utility>

namespace loaderscope::inline findings {

std::uint32_t LaneTable::numberOf(std::uint64_t stream, std::uint64_t privatePool) {
    const auto [entry, isNew] = numbers_.try_emplace({privatePool, stream}, static_cast<std::uint32_t>(lanes_.size()));
    if (isNew) lanes_.push_back({privatePool});
    return entry->second;
}

std::uint32_t LaneTable::noteSegment(const event::SegmentMapped& segment, bool areSegmentsExpandable) {
    const std::uint32_t number = numberOf(segment.stream, segment.privatePool);
    if (segment.privatePool == 0) return number;
    lanes_[number].staysFixed = areSegmentsExpandable && !segment.expandable;
    privateSegments_[segment.segment] = {segment.privatePool, segment.bytes};
    return number;
}

std::vector<std::uint32_t> LaneTable::lanesReleasedBy(const Event& event) {
    const auto* unmapped = event.as<event::SegmentUnmapped>();
    const auto* resized = event.as<event::SegmentResized>();
    if (!unmapped && !resized) return {};
    const auto segment = privateSegments_.find(unmapped ? unmapped->segment : resized->segment);
    if (segment == privateSegments_.end()) return {};
    if (resized && std::exchange(segment->second.bytes, resized->bytes) <= resized->bytes) return {};

    const std::uint64_t pool = segment->second.pool;
    std::erase_if(privateSegments_, [&](const auto& entry) { return entry.second.pool == pool; });
    std::vector<std::uint32_t> released;
    for (auto entry = numbers_.lower_bound({pool, 0}); entry != numbers_.end() && entry->first.first == pool; ++entry)
        released.push_back(entry->second);
    return released;
}

}  // namespace loaderscope::inline findings
