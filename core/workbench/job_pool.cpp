#include "core/workbench/job_pool.h"

#include <algorithm>
#include <utility>

namespace loaderscope::inline workbench {

JobPool::JobPool(unsigned threads) {
    for (unsigned count = 0; count < threads; ++count)
        threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

void JobPool::replace(const void* channel, std::vector<Job> jobs) {
    const std::lock_guard lock(mutex_);
    waiting_.erase(channel);
    for (Job& job : jobs) waiting_[channel].push_back(std::move(job));
    changed_.notify_all();
}

void JobPool::cancelAndWait(const void* channel) {
    std::unique_lock lock(mutex_);
    waiting_.erase(channel);
    changed_.wait(lock, [&] { return std::ranges::count(running_, channel) == 0; });
}

bool JobPool::idle() const {
    const std::lock_guard lock(mutex_);
    return waiting_.empty() && running_.empty();
}

void JobPool::work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return !waiting_.empty(); }) && !stop.stop_requested()) {
        auto next = waiting_.upper_bound(lastServed_);
        if (next == waiting_.end()) next = waiting_.begin();
        const void* channel = lastServed_ = next->first;
        Job job = std::move(next->second.front());
        next->second.pop_front();
        if (next->second.empty()) waiting_.erase(next);
        running_.push_back(channel);
        lock.unlock();
        std::exchange(job, nullptr)();
        lock.lock();
        running_.erase(std::ranges::find(running_, channel));
        changed_.notify_all();
    }
}

}  // namespace loaderscope::inline workbench
