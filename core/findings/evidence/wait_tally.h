#pragma once

#include "core/findings/evidence/deliveries.h"
#include "core/findings/evidence/statistics.h"

#include <algorithm>
#include <numeric>

namespace loaderscope::inline findings {

/// How long a loop waits for its timed batches.
struct WaitTally {
    static constexpr std::uint64_t minBatches = 20;
    /// A loop with a shorter step only drains its loader.
    static constexpr std::uint64_t minStepNs = 500'000;

    void add(const Delivery& delivery) {
        ++batches;
        loopNs += delivery.loopNs;
        waitNs += delivery.waitNs;
        stepNs.add(delivery.loopNs - delivery.waitNs);
        keepIfLongest(longestNs, delivery.waitNs);
        keepIfLongest(longestStepsNs, delivery.loopNs - delivery.waitNs);
    }

    /// Without the longest wait in 20, up to a few, which would be stragglers or chance.
    std::uint64_t usualWaitNs() const {
        const auto rare = static_cast<std::ptrdiff_t>(std::min<std::uint64_t>(batches / minBatches, longestNs.size()));
        return waitNs - std::accumulate(longestNs.begin(), longestNs.begin() + rare, std::uint64_t{0});
    }
    /// The loop's own work for each batch. A trainer that accumulates gradients takes several batches in a row and then
    /// works on them all, so where the median is next to nothing this is the mean, unless a few one-off pauses make
    /// that.
    std::uint64_t usualStepNs() const {
        const std::uint64_t rareNs = std::accumulate(longestStepsNs.begin(), longestStepsNs.end(), std::uint64_t{0});
        const std::uint64_t meanNs = perBatch(loopNs - waitNs - rareNs);
        if (stepNs.median() >= minStepNs || meanNs < minStepNs) return stepNs.median();
        return perBatch(loopNs - waitNs);
    }
    double usualShare() const { return shareOf(usualWaitNs(), loopNs - (waitNs - usualWaitNs())); }
    std::uint64_t perBatch(std::uint64_t totalNs) const { return totalNs / std::max<std::uint64_t>(batches, 1); }

    std::uint64_t batches = 0;
    std::uint64_t loopNs = 0;
    std::uint64_t waitNs = 0;
    RunningQuantiles stepNs;
    std::array<std::uint64_t, 3> longestNs{};
    std::array<std::uint64_t, 3> longestStepsNs{};

private:
    static void keepIfLongest(std::array<std::uint64_t, 3>& longest, std::uint64_t ns) {
        longest.back() = std::max(longest.back(), ns);
        std::ranges::sort(longest, std::greater<>());
    }
};

}  // namespace loaderscope::inline findings
