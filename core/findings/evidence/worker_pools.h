#pragma once

#include "core/trace/state/state.h"

namespace loaderscope::inline findings {

struct RunSoFar;

/// Finds workers that each run a pool of computing threads, with far more threads in all than there are cores. How much
/// that costs depends on how the pools' waits happen to meet, so it may not show in a short run's averages.
class WorkerPools {
public:
    static constexpr const char* fix = "give each worker one thread (OMP_NUM_THREADS=1, torch.set_num_threads(1), "
                                       "cv2.setNumThreads(0)), and cap the main process's pool too";

    void observe(const Event& event, const RunSoFar& run);
    void report(const RunSoFar& run, std::vector<Finding>& findings) const;

private:
    struct Worker {
        LoaderId loader{};
        std::optional<std::uint64_t> firstCpuNs;  ///< Of the process, from when its loading is counted.
        std::uint64_t loadingCpuNs = 0;           ///< Of the thread that loads, since then.
        std::uint64_t queuedNs = 0;               ///< That it has waited for a core meanwhile.
        std::uint64_t busyThreads = 0;            ///< 0 unless it has a pool at work.
        std::string library;
    };

    void noteReading(Worker& worker, std::uint32_t process, std::uint64_t cpuNs, const RunSoFar& run);

    std::map<std::uint32_t, Worker> workers_;  ///< By process.
    std::optional<Finding> found_;
};

}  // namespace loaderscope::inline findings
