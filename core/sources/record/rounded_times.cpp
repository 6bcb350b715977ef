#include "core/sources/record/rounded_times.h"

namespace loaderscope::inline sources {
namespace {

std::uint64_t roundedDown(std::uint64_t timeNs) {
    return timeNs - timeNs % 1000;
}

void roundToNearest(std::uint64_t& lengthNs) {
    lengthNs = roundedDown(lengthNs + 500);
}

void roundToNearest(std::optional<std::uint64_t>& lengthNs) {
    if (lengthNs) roundToNearest(*lengthNs);
}

}  // namespace

void roundTimes(Event& event) {
    const auto nowNs = static_cast<std::uint64_t>(event.stamp.timeNs);
    event.stamp.timeNs = static_cast<std::int64_t>(roundedDown(nowNs));
    if (auto* stage = std::get_if<event::StageEnded>(&event.body); stage && stage->durationNs <= nowNs) {
        // It still lasts from one stamp to the other, and a sum of short ones is as right as before.
        stage->durationNs = roundedDown(nowNs) - roundedDown(nowNs - stage->durationNs);
    } else if (auto* ready = std::get_if<event::BatchReady>(&event.body)) {
        roundToNearest(ready->cpuNs);
        roundToNearest(ready->queuedNs);
    } else if (auto* delivered = std::get_if<event::BatchDelivered>(&event.body)) {
        roundToNearest(delivered->waitNs);
        roundToNearest(delivered->fetchNs);
        roundToNearest(delivered->processCpuNs);
    }
}

}  // namespace loaderscope::inline sources
