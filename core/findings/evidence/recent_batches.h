#pragma once

#include "core/findings/evidence/deliveries.h"

#include <deque>

namespace loaderscope::inline findings {

/// The samples of the newest delivered batches, for events that come while the model has one of them.
class RecentBatches {
public:
    struct Batch {
        event::BatchBegan start;
        Moment delivered;
        std::vector<std::uint64_t> samples;  ///< By slot.
    };

    void apply(const Deliveries& deliveries, const State& state);
    /// Null for one that is not among them.
    const Batch* find(BatchId batch) const;

private:
    /// Of all ranks. A trainer that accumulates gradients takes a whole step's batches before it uses the first.
    static constexpr std::size_t rememberedBatches = 1024;

    std::deque<Batch> batches_;
};

}  // namespace loaderscope::inline findings
