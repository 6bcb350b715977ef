#pragma once

#include "core/findings/evidence/deliveries.h"
#include "core/findings/evidence/statistics.h"

#include <algorithm>
#include <numeric>

namespace loaderscope::inline findings {

/// How long a loop waits for its timed batches.
struct WaitTally {
    static constexpr std::uint64_t minBatches = 20;

    void add(const Delivery& delivery) {
        ++batches;
        loopNs += delivery.loopNs;
        waitNs += delivery.waitNs;
        stepNs.add(delivery.loopNs - delivery.waitNs);
        longestNs.back() = std::max(longestNs.back(), delivery.waitNs);
        std::ranges::sort(longestNs, std::greater<>());
    }

    /// Without the longest wait in 20, up to a few, which would be stragglers or chance.
    std::uint64_t usualWaitNs() const {
        const auto rare = static_cast<std::ptrdiff_t>(std::min<std::uint64_t>(batches / minBatches, longestNs.size()));
        return waitNs - std::accumulate(longestNs.begin(), longestNs.begin() + rare, std::uint64_t{0});
    }
    double usualShare() const { return shareOf(usualWaitNs(), loopNs - (waitNs - usualWaitNs())); }
    std::uint64_t perBatch(std::uint64_t totalNs) const { return totalNs / std::max<std::uint64_t>(batches, 1); }

    std::uint64_t batches = 0;
    std::uint64_t loopNs = 0;
    std::uint64_t waitNs = 0;
    RunningQuantiles stepNs;
    std::array<std::uint64_t, 3> longestNs{};
};

}  // namespace loaderscope::inline findings
