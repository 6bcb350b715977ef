#pragma once

#include "core/datasets/dataset.h"
#include "core/engine/loader/settings.h"
#include "core/engine/memory/allocator_settings.h"
#include "core/engine/memory/block_cache.h"

#include <cstdint>
#include <memory>
#include <optional>

namespace loaderscope::inline engine {

struct SpaceNeed {
    std::uint64_t largestBatchBytes = 0;  ///< As requested.
    std::uint64_t batchesAtOnce = 0;
    CacheStats stats;
    bool runsOut = false;
};

/// What the built-in loader takes at most with pinning on, on a GPU, and with its prefetch queue full.
struct LoaderNeeds {
    std::uint64_t batchesMeasured = 0;
    bool wholeEpoch = false;
    SpaceNeed device;
    SpaceNeed pinned;
};

/// Loads the first batches onto a simulated GPU, and puts their requests to the allocators in the worst order.
Result<LoaderNeeds> predictLoaderNeeds(std::shared_ptr<const Dataset> dataset, const LoaderSettings& settings,
                                       const AllocatorSettings& allocator, std::optional<std::uint64_t> capacityBytes);

}  // namespace loaderscope::inline engine
