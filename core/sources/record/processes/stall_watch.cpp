#include "core/sources/record/processes/stall_watch.h"

#include "core/sources/record/logs/process_log.h"
#include "core/trace/events/sink.h"

#include <csignal>
#include <set>
#include <sys/syscall.h>
#include <unistd.h>

namespace loaderscope::inline sources {
namespace {

bool sendProbe(std::uint32_t process, std::uint32_t thread) {
    if (!isReachable(process)) return false;
    siginfo_t details{};
    details.si_signo = SIGURG;
    details.si_code = SI_QUEUE;
    details.si_value.sival_int = LS_LOG_PROBE_VALUE;
    return ::syscall(SYS_rt_tgsigqueueinfo, process, thread, SIGURG, &details) == 0;
}

}  // namespace

void StallWatch::observe(const Event& event) {
    const Stamp& stamp = event.stamp;
    const auto heard = [&]() -> Thread& {
        Thread& thread = threads_[{stamp.process, stamp.thread}];
        thread.lastHeardNs = stamp.timeNs;
        thread.wasProbed = false;
        return thread;
    };
    if (event.as<event::StageEnded>()) {
        heard();
    } else if (event.as<event::BatchBegan>()) {
        heard().isLoading = true;
        silentForks_.erase(stamp.process);
    } else if (event.as<event::BatchReady>()) {
        heard().isLoading = false;
    } else if (event.as<event::WaitBegan>()) {
        Thread& thread = heard();
        thread.isWaiting = thread.takesBatches = true;
    } else if (event.as<event::BatchDelivered>() || event.as<event::EpochEnded>() || event.as<event::WaitEnded>()) {
        heard().isWaiting = false;
    } else if (event.as<event::PauseEnded>()) {
        for (auto& [id, thread] : threads_) thread.lastHeardNs = stamp.timeNs;
    } else if (const auto* loader = event.as<event::LoaderCreated>()) {
        hasRanks_ |= loader->worldSize > 1;
    } else if (const auto* started = event.as<event::ProcessStarted>()) {
        silentForks_.erase(stamp.process);
        if (started->isForked) silentForks_[stamp.process] = started->parent;
    } else if (event.as<event::ProcessEnded>()) {
        threads_.erase(threads_.lower_bound({stamp.process, 0}), threads_.lower_bound({stamp.process + 1, 0}));
        silentForks_.erase(stamp.process);
    }
}

bool StallWatch::probeThreadsSilentFor(std::int64_t silenceNs) {
    const std::int64_t beforeNs = monotonicNs() - silenceNs;
    std::set<std::uint32_t> waiters;
    for (const auto& [id, thread] : threads_) {
        if (thread.isWaiting && thread.lastHeardNs <= beforeNs) waiters.insert(id.first);
    }
    bool asked = false;
    for (auto& [id, thread] : threads_) {
        const bool matters =
            thread.isWaiting || (thread.isLoading && !waiters.empty()) || (thread.takesBatches && hasRanks_);
        if (matters && thread.lastHeardNs <= beforeNs && !std::exchange(thread.wasProbed, true))
            asked |= sendProbe(id.first, id.second);
    }
    // A worker can block before it takes up its first batch.
    std::erase_if(silentForks_, [&](const auto& fork) {
        if (!waiters.contains(fork.second)) return false;
        asked |= sendProbe(fork.first, fork.first);
        return true;
    });
    return asked;
}

}  // namespace loaderscope::inline sources
