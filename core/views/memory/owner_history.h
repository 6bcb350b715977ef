#pragma once

#include "core/findings/owners/census_log.h"

namespace loaderscope::inline views {

class RunIndex;

/// The largest owners' bytes at each census between two steps, to be stacked.
struct OwnerHistory {
    struct Layer {
        std::string key;  ///< Empty for all the smaller owners of a role together.
        std::string name;
        MemoryRole role = MemoryRole::Unknown;
        std::vector<std::uint64_t> bytes;
    };

    std::vector<Moment> moments;
    std::vector<Layer> layers;  ///< From the bottom up, the steadiest first.
    std::uint64_t highestBytes = 0;
};

/// A GPU's has only the blocks that a variable holds.
OwnerHistory queryOwnerHistory(const CensusLog& log, bool isOfGpus);

/// Where the cursor goes to show the most that was held.
struct MemoryPeaks {
    std::optional<Sequence> onHost;
    std::optional<Sequence> onGpu;
};
MemoryPeaks queryPeaks(const RunIndex& run);

}  // namespace loaderscope::inline views
