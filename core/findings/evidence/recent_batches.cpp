#include "core/findings/evidence/recent_batches.h"

#include <algorithm>

namespace loaderscope::inline findings {

void RecentBatches::apply(const Deliveries& deliveries, const State& state) {
    const Delivery* delivery = deliveries.now();
    if (!delivery) return;
    if (batches_.size() == rememberedBatches) batches_.pop_front();
    Batch& batch = batches_.emplace_back(Batch{delivery->batch.start, state.now});
    for (const auto& [slot, sample] : delivery->batch.samples) batch.samples.push_back(sample.index);
}

const RecentBatches::Batch* RecentBatches::find(BatchId batch) const {
    const auto found =
        std::find_if(batches_.rbegin(), batches_.rend(), [&](const Batch& one) { return one.start.batch == batch; });
    return found == batches_.rend() ? nullptr : &*found;
}

}  // namespace loaderscope::inline findings
