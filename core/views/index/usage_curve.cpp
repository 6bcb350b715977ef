#include "core/views/index/usage_curve.h"

#include <algorithm>

namespace loaderscope::inline views {

void UsageCurve::add(const UsageMark& mark) {
    changes.push_back({mark.sequence, mark.timeNs});
    allocatedBytes.append(static_cast<std::int64_t>(mark.allocatedBytes));
    reservedBytes.append(static_cast<std::int64_t>(mark.reservedBytes));
}

void UsageCurve::addCoarsely(const UsageMark& mark) {
    const std::size_t count = changes.size();
    if (count < 2 ||
        changes[count - 2].sequence / HistoryChunk::eventsPerMark != mark.sequence / HistoryChunk::eventsPerMark)
        return add(mark);
    const std::size_t peak = count - 2;
    const std::size_t last = count - 1;
    if (allocatedBytes[last] > allocatedBytes[peak]) {
        changes[peak] = changes[last];
        allocatedBytes.set(peak, allocatedBytes[last]);
    }
    if (reservedBytes[last] > reservedBytes[peak]) reservedBytes.set(peak, reservedBytes[last]);
    changes[last] = {mark.sequence, mark.timeNs};
    allocatedBytes.set(last, static_cast<std::int64_t>(mark.allocatedBytes));
    reservedBytes.set(last, static_cast<std::int64_t>(mark.reservedBytes));
}

UsageMark usageMarkOf(const State& state, SpaceId space) {
    const SpaceUsage usage = state.usage(space);
    return {space, state.now.sequence, state.now.timeNs, usage.allocatedBytes, usage.reservedBytes};
}

}  // namespace loaderscope::inline views
