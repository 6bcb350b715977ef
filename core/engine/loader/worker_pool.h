#pragma once

#include "core/engine/loader/loaded_batch.h"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <list>
#include <set>
#include <thread>

namespace loaderscope::inline engine {

/// Null stands for a batch past the epoch's end.
using BatchOutcome = Result<std::unique_ptr<LoadedBatch>>;

/// Threads with a line of jobs each, and the prefetch queue where their results wait. One thread calls its methods.
class WorkerPool {
public:
    using Job = std::function<BatchOutcome(const std::stop_token&)>;
    struct Finished {
        BatchId batch{};
        BatchOutcome outcome;
    };

    /// Throws std::system_error if the system has no more threads.
    explicit WorkerPool(std::uint32_t workers);
    /// Stops the jobs that are running, drops the others, joins the threads and frees the results.
    ~WorkerPool();

    void submit(std::uint32_t worker, BatchId batch, Job job);
    /// Submitted and not yet taken.
    std::size_t outstanding() const { return outstanding_.size(); }
    /// The result of the lowest id, or with `inOrder` off, of the job that ended first. Some job must be
    /// outstanding. After a time-out or a stop it still is.
    Result<Finished> take(bool inOrder, std::optional<std::chrono::milliseconds> timeout, const std::stop_token& stop);

private:
    struct Line {
        std::deque<std::pair<BatchId, Job>> jobs;
        std::condition_variable_any jobCame;
    };

    void work(Line& line, const std::stop_token& stop);

    std::set<BatchId> outstanding_;
    std::mutex mutex_;
    std::vector<Line> lines_;
    std::list<Finished> finished_;
    std::condition_variable_any jobEnded_;
    std::vector<std::jthread> threads_;
};

/// What our threads report for a std::bad_alloc, which would otherwise end the program.
Error outOfHostMemory();

}  // namespace loaderscope::inline engine
