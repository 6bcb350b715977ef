#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace loaderscope::inline findings {

/// Time off the processor, and then on it.
struct Effort {
    double waitingNs = 0;
    double computingNs = 0;
    double threads = 1;  ///< That compute side by side for that long.
};

struct ReplayedBatch {
    Effort loading;
    Effort step;
};

struct Pipeline {
    std::uint32_t workers = 1;  ///< At least one.
    std::uint32_t prefetch = 2;
    bool isInOrder = true;
    double cores = 1;
    double receivingNs = 0;  ///< That the loop computes to take a batch.
};

/// The time at which each step ends, in one epoch. As in PyTorch, the workers are given `prefetch` batches each and
/// then one more for each that the loop takes: in turn, or where order does not matter, whoever has fewest.
std::vector<double> replayEpoch(std::span<const ReplayedBatch> batches, const Pipeline& pipeline);

}  // namespace loaderscope::inline findings
