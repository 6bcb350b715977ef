#include "core/sources/record/sampling/stack_sampler.h"

#include "core/sources/record/processes/system_files.h"
#include "core/trace/events/sink.h"

#include <atomic>
#include <csignal>
#include <fmt/format.h>
#include <set>
#include <sys/syscall.h>
#include <unistd.h>

namespace loaderscope::inline sources {
namespace {

constexpr std::int64_t shortestIntervalNs = 2'000'000;
constexpr std::int64_t longestIntervalNs = 100'000'000;
constexpr std::int64_t idleIntervalNs = 40'000'000;
constexpr std::int64_t tidyingIntervalNs = 1'000'000'000;
/// Workers are alike, so a few at a time stand for all.
constexpr std::size_t mostThreadsAtOnce = 4;
constexpr std::size_t mostUnreadSamples = 1 << 16;

/// A run of a few seconds needs thousands of samples for shares that are right to a point or two. A long one should
/// soon pay next to nothing.
std::int64_t intervalNsAfter(std::int64_t loadingNs) {
    constexpr double slowestFromNs = 25e9;
    const double progress = std::min(static_cast<double>(loadingNs) / slowestFromNs, 1.0);
    return std::max(static_cast<std::int64_t>(progress * progress * longestIntervalNs), shortestIntervalNs);
}

/// The file holds "running", or the number and the arguments of the call that the thread is blocked in.
ThreadActivity activityOf(const ls_log_thread& thread) {
    // The interpreter's lock lies in this structure, and nothing else there is waited for.
    constexpr std::uint64_t runtimeBytes = 512 << 10;
    const std::string call = readSystemFile(fmt::format("/proc/{}/task/{}/syscall", thread.process, thread.thread));
    if (call.empty() || call.starts_with("running")) return ThreadActivity::Running;
    if (numberAt(call, 0) != std::uint64_t{SYS_futex}) return ThreadActivity::WaitingForIo;
    const std::uint64_t address = std::strtoull(call.c_str() + std::min(call.find(' '), call.size()), nullptr, 16);
    return address - thread.python_runtime < runtimeBytes ? ThreadActivity::WaitingForInterpreter
                                                          : ThreadActivity::WaitingForThread;
}

}  // namespace

StackSampler::StackSampler(ls_log_control& control, std::string hookFolder)
    : control_(control), hookFolder_(std::move(hookFolder)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

StackSampler::Harvest StackSampler::take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(harvest_, {});
}

std::vector<ls_log_thread> StackSampler::listedThreads() const {
    std::vector<ls_log_thread> threads;
    for (ls_log_thread& slot : control_.threads) {
        if (std::atomic_ref(slot.process).load(std::memory_order_acquire) != 0) threads.push_back(slot);
    }
    return threads;
}

void StackSampler::dropEndedThreads() {
    std::set<std::uint32_t> alive;
    for (ls_log_thread& slot : control_.threads) {
        const std::uint32_t process = std::atomic_ref(slot.process).load(std::memory_order_acquire);
        if (process == 0) continue;
        if (::access(fmt::format("/proc/{}/task/{}", process, slot.thread).c_str(), F_OK) == 0) {
            alive.insert(process);
            continue;
        }
        std::atomic_ref(slot.process) = 0;
        std::atomic_ref(slot.thread) = 0;
    }
    std::erase_if(readers_, [&](const auto& entry) { return !alive.contains(entry.first); });
}

std::optional<ThreadSighting> StackSampler::look(const ls_log_thread& thread, bool isWhole) {
    const auto [entry, isNew] = readers_.try_emplace(thread.process, thread.process);
    if (!entry->second.isOpen()) {
        const std::lock_guard lock(mutex_);
        harvest_.wasRefused |= isNew && (errno == EACCES || errno == EPERM);
        return std::nullopt;
    }
    // What lies beyond is the training loop, or in a worker the copy of it that was forked.
    const auto beginsLoading = [&](const PythonFunction& function) {
        return (function.name.ends_with("fetch") || function.name.ends_with("take")) &&
               function.file.starts_with(hookFolder_);
    };
    ThreadSighting sighting{.timeNs = monotonicNs(), .thread = thread, .activity = activityOf(thread)};
    sighting.calls = isWhole ? entry->second.read(thread, {}) : entry->second.read(thread, beginsLoading);
    if (sighting.calls.empty()) return std::nullopt;
    return sighting;
}

void StackSampler::sample(std::vector<ls_log_thread> threads, std::int64_t sinceLastNs) {
    std::erase_if(threads, [](const ls_log_thread& thread) { return thread.batch == 0; });
    std::ranges::shuffle(threads, random_);
    const std::size_t count = std::min(threads.size(), mostThreadsAtOnce);
    for (const ls_log_thread& thread : std::span(threads).first(count)) {
        std::optional<ThreadSighting> sighting = look(thread, false);
        // The hook's own work is not the program's.
        if (!sighting || sighting->calls.front().function->file.starts_with(hookFolder_)) continue;
        sighting->weightNs = static_cast<std::uint64_t>(sinceLastNs) * threads.size() / count;
        const std::lock_guard lock(mutex_);
        if (harvest_.samples.size() < mostUnreadSamples) harvest_.samples.push_back(std::move(*sighting));
    }
}

void StackSampler::run(const std::stop_token& stop) {
    // Signals are for the recorder's main thread to pass on.
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
    std::int64_t firstNs = 0;
    std::int64_t lastNs = monotonicNs();
    std::int64_t tidiedNs = lastNs;
    std::uint64_t answered = 0;
    while (!stop.stop_requested()) {
        const std::int64_t intervalNs = firstNs == 0 ? idleIntervalNs : intervalNsAfter(lastNs - firstNs);
        {
            // Uneven steps cannot fall in with a loader's own rhythm.
            const std::chrono::nanoseconds pause(
                std::uniform_int_distribution(intervalNs / 2, 3 * intervalNs / 2)(random_));
            std::unique_lock lock(mutex_);
            wakes_.wait_for(lock, stop, pause, [] { return false; });
        }
        const std::int64_t nowNs = monotonicNs();
        const std::vector<ls_log_thread> threads = listedThreads();
        if (firstNs != 0)
            sample(threads, std::min(nowNs - lastNs, 4 * intervalNs));
        else if (std::ranges::any_of(threads, [](const ls_log_thread& thread) { return thread.loader != 0; }))
            firstNs = nowNs;
        lastNs = nowNs;
        if (const std::uint64_t asked = std::atomic_ref(control_.stacks_asked);
            std::exchange(answered, asked) != asked) {
            std::vector<ThreadSighting> sightings;
            for (const ls_log_thread& thread : threads) {
                if (auto sighting = look(thread, true)) sightings.push_back(std::move(*sighting));
            }
            const std::lock_guard lock(mutex_);
            harvest_.answer.emplace(asked, std::move(sightings));
        }
        if (nowNs - tidiedNs < tidyingIntervalNs) continue;
        tidiedNs = nowNs;
        dropEndedThreads();
    }
}

}  // namespace loaderscope::inline sources
