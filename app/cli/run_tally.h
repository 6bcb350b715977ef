#pragma once

#include "core/engine/loader/loaded_batch.h"

#include <map>

namespace loaderscope::cli {

/// What `run` measures. Its size does not depend on how long the run lasts.
struct RunTally {
    static constexpr std::size_t mostDamagedKept = 10'000;
    static constexpr std::size_t mostEpochsKept = 100;

    void add(const LoadedBatch& batch);
    /// Takes the figures that cover the whole run.
    void finish();

    std::int64_t beganNs = monotonicNs();
    // Any thread may read these two during the run.
    std::atomic<std::uint64_t> samples{0};
    std::atomic<std::uint64_t> batches{0};
    std::uint64_t samplesLeftOut = 0;  ///< Once for each epoch that met them.
    std::map<std::uint64_t, Error> damaged;
    std::optional<std::int64_t> firstBatchNs;
    std::vector<std::uint64_t> epochMemoryBytes;  ///< Resident at each epoch's last batch.

    std::int64_t elapsedNs = 0;
    std::int64_t cpuNs = 0;
    std::uint64_t peakMemoryBytes = 0;

private:
    std::int64_t memoryReadNs_ = 0;
};

}  // namespace loaderscope::cli
