#include "core/findings/evidence/statistics.h"
#include "core/findings/evidence/worker_pools.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

namespace loaderscope::inline findings {
namespace {

/// The program's own threads fill the cores, and far more of them are ready to run than fit.
class ThreadOversubscriptionRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        pools_.observe(event, run);
        if (event.as<event::LoaderCreated>() && !std::exchange(hasLoader_, true)) total_ = {};
        if (event.as<event::ProcessEnded>()) last_.erase(event.stamp.process);
        isSteady_ |= run.deliveries.isReadingDue() && (run.deliveries.now() || !hasLoader_);
        if (const auto* read = event.as<event::ProcessRead>(); read && read->queuedNs) {
            noteProcess(event.stamp.process, *read, run);
        } else if (const auto* machine = event.as<event::MachineRead>()) {
            round_.wallNs = static_cast<std::uint64_t>(run.state.now.timeNs - lastRoundNs_);
            round_.busyProcessNs *= round_.wallNs;
            // Only stretches in which the loop went on count: start-up and checkpoints are another matter.
            if (std::exchange(isSteady_, false) && lastRoundNs_ > 0) {
                total_.add(round_);
                throttledNs_ +=
                    machine->throttledNs.value_or(0) - std::min(machine->throttledNs.value_or(0), lastThrottledNs_);
                at_ = run.state.now;
            }
            round_ = {};
            lastRoundNs_ = run.state.now.timeNs;
            lastThrottledNs_ = machine->throttledNs.value_or(0);
        }
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement = judgeQueues(run);
        if (judgement.findings.empty()) pools_.report(run, judgement.findings);
        return judgement;
    }

private:
    Judgement judgeQueues(const RunSoFar& run) const {
        if (total_.wallNs < minWallNs || total_.cpuNs + total_.queuedNs == 0)
            return {{}, "it takes 2 s of steady running, and a kernel that counts waits for a core; run for longer"};
        const double cores = run.processes.machine().usableMillicores / 1000.0;
        const double runnable = shareOf(total_.cpuNs + total_.queuedNs, total_.wallNs);
        const double queuedShare = shareOf(total_.queuedNs, total_.cpuNs + total_.queuedNs);
        if (runnable < minRatio * std::max(cores, 1.0) || queuedShare < minQueuedShare ||
            shareOf(total_.cpuNs, total_.wallNs) < minOwnShare * cores)
            return {};

        const bool hasPools = runnable >= minThreadsPerProcess * shareOf(total_.busyProcessNs, total_.wallNs);
        const std::string queued = formatDuration(static_cast<std::int64_t>(total_.queuedNs));
        Finding finding{
            .severity = hasPools || runnable >= certainRatio * cores ? Severity::Warning : Severity::Note,
            .title =
                fmt::format("{:.0f} threads compete for {:.3g} {}", runnable, cores, cores == 1 ? "core" : "cores"),
            .message = fmt::format(
                "On average {:.1f} of the program's threads are ready to run, and together they wait {} for a core.",
                runnable, queued),
            .fix = hasPools ? WorkerPools::fix : "use no more workers than there are cores",
            .figures = {{"Threads for each core",
                         withThreshold(fmt::format("{:.1f}", runnable / cores), fmt::format("{}", minRatio))},
                        {"Time queued", withThreshold(formatPercent(queuedShare), formatPercent(minQueuedShare))},
                        {"Threads in the busiest process", formatCount(busiest_.threads)}},
            .at = at_};
        if (throttledNs_ > 0)
            finding.figures.push_back(
                {"Throttled by its quota", formatDuration(static_cast<std::int64_t>(throttledNs_))});
        if (hasPools && !busiest_.library.empty())
            finding.message += fmt::format(" Most threads of {} were started by {}.", busiest_.name, busiest_.library);
        return {{std::move(finding)}};
    }

    static constexpr std::uint64_t minWallNs = 2'000'000'000;
    static constexpr double minRatio = 2;
    static constexpr double certainRatio = 3;
    static constexpr double minQueuedShare = 0.25;
    /// With less of the cores than this, it is other programs that they wait for.
    static constexpr double minOwnShare = 0.7;
    static constexpr double minThreadsPerProcess = 1.75;

    struct Times {
        void add(const Times& other) {
            wallNs += other.wallNs;
            cpuNs += other.cpuNs;
            queuedNs += other.queuedNs;
            busyProcessNs += other.busyProcessNs;
        }

        std::uint64_t wallNs = 0;
        std::uint64_t cpuNs = 0;
        std::uint64_t queuedNs = 0;
        std::uint64_t busyProcessNs = 0;  ///< Within a round, just their count.
    };
    struct Busiest {
        std::uint64_t queuedNs = 0;
        std::uint32_t threads = 0;
        std::string name;
        std::string library;
    };

    void noteProcess(std::uint32_t id, const event::ProcessRead& read, const RunSoFar& run) {
        const Times now{.cpuNs = read.cpuNs, .queuedNs = *read.queuedNs};
        const Times before = std::exchange(last_.try_emplace(id, now).first->second, now);
        if (now.cpuNs <= before.cpuNs) return;
        round_.add({0, now.cpuNs - before.cpuNs, now.queuedNs - std::min(now.queuedNs, before.queuedNs), 1});
        const ProcessRecord* process = run.processes.find(id);
        if (!process || now.queuedNs <= busiest_.queuedNs) return;
        const auto most =
            std::ranges::max_element(process->threadsStarted, {}, [](const auto& entry) { return entry.second; });
        busiest_ = {now.queuedNs, read.threads, process->name(),
                    most == process->threadsStarted.end() ? "" : most->first};
    }

    std::map<std::uint32_t, Times> last_;
    WorkerPools pools_;
    Times round_;
    Times total_;
    std::int64_t lastRoundNs_ = 0;
    std::uint64_t lastThrottledNs_ = 0;
    std::uint64_t throttledNs_ = 0;
    bool isSteady_ = false;
    bool hasLoader_ = false;
    Busiest busiest_;
    Moment at_;
};

}  // namespace

extern const FindingKind threadOversubscriptionKind{.name = "thread-oversubscription",
                                                    .makeRule = makeRule<ThreadOversubscriptionRule>,
                                                    .needs = Evidence::Processes,
                                                    .scope = Scope::Machine};

}  // namespace loaderscope::inline findings
