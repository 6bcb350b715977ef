#pragma once

#include "core/findings/evidence/deliveries.h"

namespace loaderscope::inline findings {

/// How busy a GPU is while one loop runs. Kernels go on while the loop waits for its next batch, so the loop's own
/// times cannot tell how much of that wait is lost.
class GpuPace {
public:
    /// The driver's figure for the last moment, of the GPU that the loop feeds.
    void addReading(std::uint64_t busyPercent);
    /// Readings count only once a timed step has ended after them.
    void addDelivery(const Delivery& delivery);

    /// From 0 to 1. Absent until there are a few readings.
    std::optional<double> busyShare() const;
    /// The GPU's time for a batch, or 0 if that is unknown.
    double batchNs() const;

private:
    struct Readings {
        std::uint64_t count = 0;
        std::uint64_t percents = 0;
    };

    Readings counted_;
    Readings pending_;
    bool isSettled_ = false;  ///< The next reading looks back on timed steps alone.
    std::uint64_t steps_ = 0;
    std::uint64_t stepsNs_ = 0;
};

}  // namespace loaderscope::inline findings
