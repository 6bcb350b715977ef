#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

namespace loaderscope::inline workbench {

/// Background threads for views. Each view has a channel, where its newest request replaces what has not started.
class JobPool {
public:
    using Job = std::function<void()>;

    explicit JobPool(unsigned threads);

    /// Jobs of one channel start in order; channels take turns.
    void replace(const void* channel, std::vector<Job> jobs);
    /// Drops the channel's waiting jobs, and waits for its running ones.
    void cancelAndWait(const void* channel);
    bool idle() const;

private:
    void work(const std::stop_token& stop);

    mutable std::mutex mutex_;
    std::condition_variable_any changed_;
    std::map<const void*, std::deque<Job>> waiting_;
    std::vector<const void*> running_;
    const void* lastServed_ = nullptr;
    std::vector<std::jthread> threads_;
};

}  // namespace loaderscope::inline workbench
