#include "core/engine/loader/worker_pool.h"

#include "core/base/units.h"
#include "core/engine/loader/sampler.h"

namespace loaderscope::inline engine {
namespace {

BatchOutcome runJob(const WorkerPool::Job& job, const std::stop_token& stop) {
    try {
        return job(stop);
    } catch (const std::bad_alloc&) {
        return fail(outOfHostMemory());
    }
}

}  // namespace

Error outOfHostMemory() {
    return {.cause = "the host has no memory left for a batch",
            .fix = "use a smaller batch, fewer workers or less prefetch",
            .kind = ErrorKind::OutOfMemory};
}

WorkerPool::WorkerPool(std::uint32_t workers) : lines_(workers) {
    for (Line& line : lines_) threads_.emplace_back([this, &line](const std::stop_token& stop) { work(line, stop); });
}

WorkerPool::~WorkerPool() {
    // All at once, rather than each after the one before has been joined.
    for (std::jthread& thread : threads_) thread.request_stop();
}

void WorkerPool::submit(std::uint32_t worker, BatchId batch, Job job) {
    outstanding_.insert(batch);
    const std::lock_guard lock(mutex_);
    lines_[worker].jobs.emplace_back(batch, std::move(job));
    lines_[worker].jobCame.notify_one();
}

void WorkerPool::work(Line& line, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (line.jobCame.wait(lock, stop, [&] { return !line.jobs.empty(); }) && !stop.stop_requested()) {
        const auto [batch, job] = std::move(line.jobs.front());
        line.jobs.pop_front();
        lock.unlock();
        BatchOutcome outcome = runJob(job, stop);
        lock.lock();
        finished_.push_back({batch, std::move(outcome)});
        jobEnded_.notify_one();
    }
}

Result<WorkerPool::Finished> WorkerPool::take(bool inOrder, std::optional<std::chrono::milliseconds> timeout,
                                              const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    auto found = finished_.end();
    const auto isThere = [&] {
        found = std::find_if(finished_.begin(), finished_.end(),
                             [&](const auto& result) { return !inOrder || result.batch == *outstanding_.begin(); });
        return found != finished_.end();
    };
    if (!(timeout ? jobEnded_.wait_for(lock, stop, *timeout, isThere) : jobEnded_.wait(lock, stop, isThere))) {
        if (stop.stop_requested()) return fail(stoppedError());
        return fail({.cause = "no batch came within " + formatDuration(std::chrono::nanoseconds(*timeout).count()),
                     .fix = "raise the time-out, or look for a sample that is slow to load",
                     .kind = ErrorKind::TimedOut});
    }
    Finished taken = std::move(*found);
    outstanding_.erase(taken.batch);
    finished_.erase(found);
    return taken;
}

}  // namespace loaderscope::inline engine
