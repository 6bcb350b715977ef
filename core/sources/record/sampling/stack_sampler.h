#pragma once

#include "core/sources/record/sampling/python_stack_reader.h"
#include "core/trace/events/profile_events.h"

#include <condition_variable>
#include <map>
#include <random>
#include <thread>

namespace loaderscope::inline sources {

/// One look at one thread.
struct ThreadSighting {
    std::int64_t timeNs = 0;
    std::uint64_t weightNs = 0;  ///< The time that it stands for.
    ls_log_thread thread{};
    ThreadActivity activity = ThreadActivity::Running;
    std::vector<PythonCall> calls;
};

/// Looks at the stacks of the threads that are loading, on a thread of its own so that a backlog does not hold it up.
/// It looks 500 times a second at first, and ever more seldom down to 10 times, so that a short run gets enough samples
/// and a long one pays next to nothing.
class StackSampler {
public:
    struct Harvest {
        std::vector<ThreadSighting> samples;
        /// With the number of the question: every listed thread with its whole stack, if someone has asked.
        std::optional<std::pair<std::uint64_t, std::vector<ThreadSighting>>> answer;
        bool wasRefused = false;
    };

    /// `control` must outlive this. `hookFolder` holds the calls that a loading thread's stack is cut at.
    StackSampler(ls_log_control& control, std::string hookFolder);

    /// What has been seen since the last call.
    Harvest take();

private:
    void run(const std::stop_token& stop);
    std::vector<ls_log_thread> listedThreads() const;
    std::optional<ThreadSighting> look(const ls_log_thread& thread, bool isWhole);
    void sample(std::vector<ls_log_thread> threads, std::int64_t sinceLastNs);
    void dropEndedThreads();

    ls_log_control& control_;
    const std::string hookFolder_;
    std::map<std::uint32_t, PythonStackReader> readers_;  ///< By process.
    std::minstd_rand random_{std::random_device()()};
    std::mutex mutex_;
    std::condition_variable_any wakes_;
    Harvest harvest_;
    std::jthread thread_;
};

}  // namespace loaderscope::inline sources
