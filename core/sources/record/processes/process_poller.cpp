#include "core/sources/record/processes/process_poller.h"

#include "core/sources/record/logs/process_log.h"
#include "core/trace/events/sink.h"

#include <ctime>
#include <thread>

namespace loaderscope::inline sources {
namespace {

constexpr std::int64_t minRoundIntervalNs = 100'000'000;
/// Rounds take at most 0.2% of a core, and half of that once there are enough of them to show a trend.
constexpr std::int64_t roundCostDivisor = 500;
constexpr std::uint64_t closelySpacedRounds = 32;
/// Readings of pages take 0.15% once their first credit is spent.
constexpr std::int64_t pagesCostDivisor = 667;
constexpr std::int64_t maxPagesCreditNs = 200'000'000;
/// Workers are alike, so a few stand for all.
constexpr int maxFollowedWorkers = 2;
/// How long a parent gets to log the status of a child that it has waited for.
constexpr std::int64_t statusGraceNs = 500'000'000;

std::int64_t threadCpuNs() {
    timespec now{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

/// PyTorch names its segments torch_PID_...
std::uint64_t sharedBytesLeftBy(const std::set<std::uint32_t>& processes) {
    std::uint64_t bytes = 0;
    std::error_code failure;
    for (std::filesystem::directory_iterator entry("/dev/shm", failure), end; !failure && entry != end;
         entry.increment(failure)) {
        const auto maker = numberAfter(entry->path().filename().native(), "torch_");
        std::error_code gone;
        const std::uint64_t size =
            maker && processes.contains(static_cast<std::uint32_t>(*maker)) ? entry->file_size(gone) : 0;
        if (!gone) bytes += size;
    }
    return bytes;
}

}  // namespace

void ProcessPoller::observe(const Event& event) {
    const std::uint32_t process = event.stamp.process;
    if (const auto* started = event.as<event::ProcessStarted>(); started && isReachable(process)) {
        watched_.insert_or_assign(process, Watched{ProcessMeter(process), started->isForked});
        everWatched_.insert(process);
    } else if (event.as<event::ProcessEnded>()) {
        watched_.erase(process);
    } else if (event.as<event::BatchReady>()) {
        if (const auto found = watched_.find(process); found != watched_.end()) found->second.hasMadeBatch = true;
    }
}

std::map<std::uint32_t, event::ProcessEnded> ProcessPoller::poll() {
    const std::int64_t nowNs = monotonicNs();
    if (nowNs < nextRoundNs_) return {};
    const std::int64_t startedCpuNs = threadCpuNs();
    const std::int64_t earnedNs = lastRoundNs_ == 0 ? 0 : (nowNs - lastRoundNs_) / pagesCostDivisor;
    pagesCreditNs_ = std::min(pagesCreditNs_ + earnedNs, maxPagesCreditNs);
    const std::int64_t creditBeforeNs = pagesCreditNs_;

    std::map<std::uint32_t, event::ProcessEnded> dead;
    int followed = 0;
    for (auto& [process, watched] : watched_) {
        const std::optional<ProcessStatus> status = readProcessStatus(process);
        if (!status && watched.missingSinceNs == 0) watched.missingSinceNs = nowNs;
        if (status ? status->end.has_value() : nowNs - watched.missingSinceNs >= statusGraceNs)
            dead[process] = status ? *status->end : event::ProcessEnded{};
        else if (status)
            readProcess(process, watched, *status,
                        watched.isForked && watched.hasMadeBatch && followed++ < maxFollowedWorkers);
    }
    context_.defer({{monotonicNs()}}, machine_.read());

    const std::int64_t costNs = threadCpuNs() - startedCpuNs - (creditBeforeNs - pagesCreditNs_);
    lastRoundNs_ = nowNs;
    const std::int64_t spacing = ++rounds_ < closelySpacedRounds ? 1 : 2;
    nextRoundNs_ = nowNs + std::max(minRoundIntervalNs, spacing * costNs * roundCostDivisor);
    return dead;
}

void ProcessPoller::readProcess(std::uint32_t process, Watched& watched, const ProcessStatus& status,
                                bool followsPages) {
    event::ProcessRead reading = watched.meter.read(status);
    if (followsPages && pagesCreditNs_ > 0 && watched.meter.arePagesDue(status)) {
        const std::int64_t startedCpuNs = threadCpuNs();
        watched.meter.addPages(status, reading);
        pagesCreditNs_ -= threadCpuNs() - startedCpuNs;
    }
    const auto& [descriptor, target] = watched.meter.typicalDescriptor();
    context_.defer({{monotonicNs(), process}, openerOf_(process, descriptor, target)}, std::move(reading));
}

void ProcessPoller::readLeftovers() {
    // PyTorch's manager of named segments removes them once it notices that the program is gone.
    constexpr int maxLooks = 20;
    event::MachineRead reading = machine_.read();
    for (int looks = 1; (reading.leftoverSharedBytes = sharedBytesLeftBy(everWatched_)) > 0 && looks < maxLooks;
         ++looks)
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
    context_.emit({{monotonicNs()}}, reading);
}

}  // namespace loaderscope::inline sources
