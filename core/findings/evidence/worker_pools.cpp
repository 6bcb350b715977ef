#include "core/findings/evidence/worker_pools.h"

#include "core/findings/evidence/statistics.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <algorithm>

namespace loaderscope::inline findings {
namespace {

bool runsComputingPool(std::string_view library) {
    constexpr std::string_view marks[] = {"gomp", "libomp", "iomp", "blas", "mkl", "tbb", "opencv", "cv2"};
    return std::ranges::any_of(marks, [&](std::string_view mark) { return library.find(mark) != library.npos; });
}

}  // namespace

void WorkerPools::observe(const Event& event, const RunSoFar& run) {
    const std::uint32_t process = event.stamp.process;
    if (const auto* ready = event.as<event::BatchReady>()) {
        const BatchRecord* batch = run.deliveries.inFlight(ready->batch);
        if (!batch || !batch->start.worker) return;
        Worker& worker = workers_.try_emplace(process, Worker{batch->start.loader}).first->second;
        // A forked worker has nothing to import, so all of its time counts.
        if (const ProcessRecord* record = run.processes.find(process); record && record->start.isForked)
            worker.firstCpuNs = 0;
        if (!worker.firstCpuNs) return;
        worker.loadingCpuNs += ready->cpuNs.value_or(0);
        worker.queuedNs += ready->queuedNs.value_or(0);
    } else if (const auto* read = event.as<event::ProcessRead>(); read && workers_.contains(process)) {
        if (!found_ || found_->severity == Severity::Note) noteReading(workers_[process], process, read->cpuNs, run);
    } else if (event.as<event::ProcessEnded>()) {
        workers_.erase(process);
    }
}

void WorkerPools::noteReading(Worker& worker, std::uint32_t process, std::uint64_t cpuNs, const RunSoFar& run) {
    constexpr std::uint64_t minLoadingCpuNs = 50'000'000;
    constexpr double minThreadsForEachCore = 2;
    worker.firstCpuNs = worker.firstCpuNs.value_or(cpuNs);
    const ProcessRecord* record = run.processes.find(process);
    // A pool that is at work takes at least half as much time again as the thread that loads.
    if (!record || worker.loadingCpuNs < minLoadingCpuNs || 2 * (cpuNs - *worker.firstCpuNs) < 3 * worker.loadingCpuNs)
        return;
    for (const auto& [library, threads] : record->threadsStarted) {
        if (runsComputingPool(library) && threads + 1 > worker.busyThreads)
            std::tie(worker.busyThreads, worker.library) = std::pair(threads + 1, library);
    }
    if (worker.busyThreads == 0) return;
    std::uint64_t pools = 0;
    std::uint64_t threads = 0;
    for (const auto& [id, other] : workers_) {
        pools += other.busyThreads > 0 ? 1 : 0;
        threads += other.busyThreads;
    }
    const double cores = run.processes.machine().usableMillicores / 1000.0;
    if (pools < 2 || cores == 0 || static_cast<double>(threads) < minThreadsForEachCore * cores) return;
    constexpr double minQueuedShare = 0.25;
    const bool isHeldUp = shareOf(worker.queuedNs, worker.queuedNs + worker.loadingCpuNs) >= minQueuedShare;
    found_ = Finding{
        .severity = isHeldUp ? Severity::Warning : Severity::Note,
        .title = "Each worker runs a pool of threads",
        .message =
            fmt::format("At least {} each compute on {} of {}, and all share {:.3g} {}. They can hold one another up.",
                        formatCount(pools, "worker"), formatCount(worker.busyThreads, "thread"), worker.library, cores,
                        cores == 1 ? "core" : "cores"),
        .fix = fix,
        .figures = {{"Threads for each core", withThreshold(fmt::format("{:.1f}", static_cast<double>(threads) / cores),
                                                            fmt::format("{}", minThreadsForEachCore))}},
        .at = run.state.now,
        .loader = worker.loader};
}

void WorkerPools::report(const RunSoFar& run, std::vector<Finding>& findings) const {
    if (found_) run.loaders.report(found_->loader, *found_, findings);
}

}  // namespace loaderscope::inline findings
