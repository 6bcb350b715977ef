#include "core/findings/pace/gpu_pace.h"

#include "core/findings/evidence/statistics.h"

#include <algorithm>
#include <utility>

namespace loaderscope::inline findings {

void GpuPace::addReading(std::uint64_t busyPercent) {
    if (!std::exchange(isSettled_, true)) return;
    ++pending_.count;
    pending_.percents += std::min<std::uint64_t>(busyPercent, 100);
}

void GpuPace::addDelivery(const Delivery& delivery) {
    if (!delivery.timed) {
        pending_ = {};
        isSettled_ = false;
        return;
    }
    ++steps_;
    stepsNs_ += delivery.loopNs;
    counted_.count += std::exchange(pending_.count, 0);
    counted_.percents += std::exchange(pending_.percents, 0);
}

std::optional<double> GpuPace::busyShare() const {
    constexpr std::uint64_t leastReadings = 3;
    if (counted_.count < leastReadings) return std::nullopt;
    return shareOf(counted_.percents, 100 * counted_.count);
}

double GpuPace::batchNs() const {
    return busyShare().value_or(0) * shareOf(stepsNs_, steps_);
}

}  // namespace loaderscope::inline findings
