#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <csignal>

namespace loaderscope::inline findings {
namespace {

/// The loop waits, for its loader or for other ranks, while what it waits for finishes no sample and moves no bytes.
class HangRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        const ThreadKey thread{event.stamp.process, event.stamp.thread};
        const auto* signal = event.as<event::SignalReceived>();
        if (const auto* wait = event.as<event::WaitBegan>()) {
            Consumer& consumer = consumers_[thread];
            if (consumer.hang && consumer.hang->isCollective) consumer.hang.reset();
            if (consumer.hang) keep(*std::exchange(consumer.hang, std::nullopt), run);
            consumer = {wait->loader, run.state.now, true, false, consumer.longestWaitsNs, consumer.batches};
        } else if (event.as<event::BatchDelivered>()) {
            noteDelivery(consumers_[thread], run);
        } else if (const auto* ended = event.as<event::EpochEnded>()) {
            endWait(thread, *ended, run);
        } else if (event.as<event::WaitEnded>()) {
            Consumer& consumer = consumers_[thread];
            if (!isStopping_) consumer.hang.reset();
            consumer.isWaiting = false;
            consumer.since = run.state.now;
        } else if (event.as<event::BatchReady>() || event.as<event::BatchBegan>()) {
            lastBatchWorkNs_ = run.state.now.timeNs;
        } else if (event.as<event::MachineRead>()) {
            lookForHangs(minHangNs, run);
        } else if (event.as<event::StopRequested>() || (signal && stopsTheRun(*signal, thread, run))) {
            isStopping_ = true;
            lookForHangs(minHangWhenStoppedNs, run);
        } else if (event.as<event::ProcessEnded>()) {
            noteEnd(event.stamp.process, run);
        }
        if (signal || event.as<event::ThreadProbed>()) noteWhereabouts(thread, run);
    }

    Judgement judge(const RunSoFar& run) const override {
        Judgement judgement{past_};
        const bool isLoaderStuck = std::ranges::any_of(
            consumers_, [](const auto& entry) { return entry.second.hang && !entry.second.hang->isCollective; });
        for (const auto& [thread, consumer] : consumers_) {
            if (consumer.hang && (!consumer.hang->isCollective || !isLoaderStuck))
                add(describe(*consumer.hang, run), judgement.findings);
        }
        return judgement;
    }

private:
    using ThreadKey = std::pair<std::uint32_t, std::uint32_t>;  ///< Process and thread.

    static constexpr std::int64_t minHangNs = 30'000'000'000;
    static constexpr std::int64_t minHangWhenStoppedNs = 2'000'000'000;
    static constexpr std::int64_t usualWaits = 20;
    static constexpr double spinningCores = 0.3;

    struct Hang {
        std::string waiter;
        Moment waitBegan;
        Moment noticed;
        std::int64_t thresholdNs = 0;
        bool isCollective = false;
        bool isBeforeFirstBatch = false;
        ThreadKey culprit;  ///< Zeros while it is unknown.
        std::string culpritName;
        BatchId batch{};
        std::optional<std::uint64_t> sample;
        bool spins = false;
        std::uint32_t threadsAtFork = 0;
        std::optional<Moment> blocked;
    };
    struct Consumer {
        LoaderId loader{};
        Moment since;  ///< Of its wait, or else of the end of that.
        bool isWaiting = false;
        bool hasLostWorker = false;
        /// Of its steady waits, longest first. With one entry for each hundred, the last is their 99th percentile.
        std::vector<std::int64_t> longestWaitsNs;
        std::uint64_t batches = 0;
        std::optional<Hang> hang;

        std::int64_t thresholdNs(std::int64_t atLeastNs) const {
            const std::size_t rank = std::min<std::size_t>(batches / 100, longestWaitsNs.size() - 1);
            return longestWaitsNs.empty() ? atLeastNs : std::max(atLeastNs, usualWaits * longestWaitsNs[rank]);
        }
    };

    /// A loader terminates workers that are slow to shut down, and goes on.
    static bool stopsTheRun(const event::SignalReceived& signal, const ThreadKey& thread, const RunSoFar& run) {
        const ProcessRecord* process = run.processes.find(thread.first);
        const bool isShutDown = process && !process->takesBatches && signal.sender == process->start.parent;
        return signal.signal == SIGINT || (signal.signal == SIGTERM && !isShutDown);
    }

    static void noteDelivery(Consumer& consumer, const RunSoFar& run) {
        constexpr std::size_t maxKeptWaits = 64;
        consumer.hang.reset();
        consumer.isWaiting = false;
        consumer.since = run.state.now;
        ++consumer.batches;
        const Delivery* delivery = run.deliveries.now();
        if (!delivery || !delivery->timed) return;
        std::vector<std::int64_t>& waits = consumer.longestWaitsNs;
        const auto waitNs = static_cast<std::int64_t>(delivery->waitNs);
        waits.insert(std::ranges::upper_bound(waits, waitNs, std::greater()), waitNs);
        waits.resize(std::min(waits.size(), maxKeptWaits));
    }

    /// A loader's own time-out gives up on a wait, as a user would.
    void endWait(const ThreadKey& thread, const event::EpochEnded& ended, const RunSoFar& run) {
        const auto found = consumers_.find(thread);
        if (found == consumers_.end() || found->second.loader != ended.loader) return;
        Consumer& consumer = found->second;
        if (ended.complete) consumer.hang.reset();
        if (!ended.complete) examine(thread, consumer, minHangWhenStoppedNs, run);
        consumer.isWaiting = false;
        consumer.since = run.state.now;
    }

    void noteEnd(std::uint32_t process, const RunSoFar& run) {
        const ProcessRecord* ended = run.processes.find(process);
        for (auto& [thread, consumer] : consumers_) {
            // A run that is killed outright was stopped all the same.
            if (thread.first == process) examine(thread, consumer, minHangWhenStoppedNs, run);
            if (ended && ended->worker && ended->loader == consumer.loader) consumer.hasLostWorker = true;
        }
        for (auto entry = consumers_.lower_bound({process, 0});
             entry != consumers_.end() && entry->first.first == process;) {
            if (!entry->second.hang)
                entry = consumers_.erase(entry);
            else
                (entry++)->second.isWaiting = false;
        }
    }

    void lookForHangs(std::int64_t atLeastNs, const RunSoFar& run) {
        for (auto& [thread, consumer] : consumers_) examine(thread, consumer, atLeastNs, run);
    }

    void examine(const ThreadKey& thread, Consumer& consumer, std::int64_t atLeastNs, const RunSoFar& run) const {
        const ProcessRecord* waiter = run.processes.find(thread.first);
        const std::int64_t thresholdNs = consumer.thresholdNs(atLeastNs);
        const std::int64_t quietSinceNs = run.state.now.timeNs - thresholdNs;
        if (!consumer.isWaiting || !waiter || consumer.since.timeNs > quietSinceNs) return;
        if (consumer.hang) {
            consumer.hang->noticed = run.state.now;
            return;
        }
        Hang hang{waiter->name(), consumer.since, run.state.now, thresholdNs, false, consumer.batches == 0};
        const auto isQuiet = [&](const ProcessRecord& process) {
            return process.lastIoNs <= quietSinceNs && !(process.reading && process.reading->what.isStopped);
        };
        // The loop waits for the oldest batch that is not ready.
        const ProcessRecord* culprit = nullptr;
        const ProcessRecord::Loading* awaited = nullptr;
        bool isFamilyQuiet = lastBatchWorkNs_ <= quietSinceNs;
        for (const auto& [id, process] : run.processes.all()) {
            if (id == thread.first || process.start.parent == thread.first || process.loader == consumer.loader)
                isFamilyQuiet &= isQuiet(process);
            for (const auto& [loadingThread, loading] : process.loading) {
                if (loading.batch.loader != consumer.loader ||
                    (awaited && awaited->lastProgressNs <= loading.lastProgressNs))
                    continue;
                culprit = &process;
                awaited = &loading;
                hang.culprit = {id, loadingThread};
            }
        }
        if (consumer.hasLostWorker ||
            (awaited ? awaited->lastProgressNs > quietSinceNs || !isQuiet(*culprit) : !isFamilyQuiet))
            return;
        if (awaited) {
            blame(*culprit, hang);
            hang.batch = awaited->batch.batch;
            hang.sample = awaited->sample;
        }
        consumer.hang = std::move(hang);
    }

    static void blame(const ProcessRecord& culprit, Hang& hang) {
        hang.culpritName = culprit.name();
        hang.spins = culprit.recentCores >= spinningCores;
        hang.threadsAtFork = culprit.parentsThreadsAtFork;
    }

    void noteWhereabouts(const ThreadKey& thread, const RunSoFar& run) {
        const ProcessRecord* process = run.processes.find(thread.first);
        if (!process) return;
        lookForHangs(minHangNs, run);
        for (auto& [waiter, consumer] : consumers_) {
            Hang* hang = consumer.hang ? &*consumer.hang : nullptr;
            const bool isUnstartedWorker = hang && hang->culprit.first == 0 && process->start.parent == waiter.first &&
                                           process->loader == LoaderId::None;
            if (isUnstartedWorker) {
                hang->culprit = thread;
                blame(*process, *hang);
            }
            if (hang && hang->culprit == thread && !hang->blocked) hang->blocked = run.state.now;
        }
        if (const auto own = consumers_.find(thread); own != consumers_.end())
            examineCollective(*process, own->second, run);
    }

    void examineCollective(const ProcessRecord& rank, Consumer& consumer, const RunSoFar& run) const {
        const std::int64_t thresholdNs = consumer.thresholdNs(isStopping_ ? minHangWhenStoppedNs : minHangNs);
        const std::int64_t quietSinceNs = run.state.now.timeNs - thresholdNs;
        const auto isCollective = [](const StackFrame& frame) {
            return frame.function.starts_with("c10d::") || frame.file.ends_with("/distributed_c10d.py");
        };
        const auto isWorking = [&](const auto& entry) {
            const ProcessRecord& other = entry.second;
            return other.takesBatches && other.id != rank.id &&
                   (other.recentCores >= spinningCores || other.lastIoNs > quietSinceNs);
        };
        if (consumer.isWaiting || consumer.hang || consumer.since.timeNs > quietSinceNs ||
            lastBatchWorkNs_ > quietSinceNs ||
            std::ranges::none_of(run.catalog.frames(run.state.now.stack), isCollective) ||
            std::ranges::any_of(run.processes.all(), isWorking))
            return;
        consumer.hang = {.waiter = rank.name(),
                         .waitBegan = consumer.since,
                         .noticed = run.state.now,
                         .thresholdNs = thresholdNs,
                         .isCollective = true,
                         .blocked = run.state.now};
    }

    void keep(const Hang& hang, const RunSoFar& run) { add(describe(hang, run), past_); }

    static void add(Finding finding, std::vector<Finding>& findings) {
        if (findings.size() < maxFindings &&
            std::ranges::find(findings, finding.subject, &Finding::subject) == findings.end())
            findings.push_back(std::move(finding));
    }

    static Finding describe(const Hang& hang, const RunSoFar& run) {
        const std::string waited = formatDuration(hang.noticed.timeNs - hang.waitBegan.timeNs);
        const StackId blockedAt = hang.blocked ? hang.blocked->stack : StackId::None;
        Finding finding{.subject = lineOf(run.catalog, hang.blocked ? blockedAt : hang.waitBegan.stack),
                        // Starting up can take long, and looks the same until it ends.
                        .severity = hang.isBeforeFirstBatch && hang.spins && hang.thresholdNs < minHangNs
                                        ? Severity::Note
                                        : Severity::Error,
                        .figures = {{"Waited", withThreshold(waited, formatDuration(hang.thresholdNs))}},
                        .at = hang.noticed,
                        .batch = hang.batch};
        if (hang.blocked) finding.sites.push_back({"Blocked", *hang.blocked});
        if (const std::string calls = innermostCalls(run.catalog, blockedAt); !calls.empty())
            finding.figures.push_back({"Inside", calls});
        if (hang.isCollective) {
            finding.title = "A rank waits for others that never come";
            finding.message =
                fmt::format("{} stands in a collective {} after its last batch, and no other rank is working.",
                            capitalised(hang.waiter), waited);
            finding.fix = "make every rank take the same number of steps, and call the same collectives in each";
            finding.possibleCauses = {"uneven-ranks"};
            return finding;
        }
        finding.title = "The loop waits for a batch that never comes";
        finding.sites.push_back({"Waiting", hang.waitBegan});
        finding.message = fmt::format("{} has waited {} for a batch. ", capitalised(hang.waiter), waited);
        finding.message += hang.culpritName.empty()
                               ? "No worker is loading one."
                               : fmt::format("{} {}{}{}, and moves no bytes.",
                                             hang.culpritName == hang.waiter ? "It" : capitalised(hang.culpritName),
                                             hang.spins ? "spins" : "sleeps", inFunction(run.catalog, blockedAt),
                                             hang.sample ? fmt::format(" on sample {}", *hang.sample) : "");
        if (hang.sample) finding.samples = {*hang.sample};
        finding.fix = "put a time limit on what that line waits for, and give the loader a timeout";
        if (hang.spins) finding.fix = "end the loop at that line, and give the loader a timeout";
        if (hang.threadsAtFork > 0 && !hang.spins) {
            finding.message += fmt::format(
                " It was forked after its parent had started {}; a lock that one held then stays held in the worker.",
                formatCount(hang.threadsAtFork, "thread"));
            finding.fix = "start workers with multiprocessing_context=\"spawn\" or \"forkserver\", or make locks, "
                          "handles and thread pools "
                          "inside the worker; give the loader a timeout";
        }
        return finding;
    }

    std::map<ThreadKey, Consumer> consumers_;
    std::vector<Finding> past_;
    std::int64_t lastBatchWorkNs_ = 0;
    bool isStopping_ = false;
};

}  // namespace

extern const FindingKind hangKind{.name = "hang",
                                  .makeRule = makeRule<HangRule>,
                                  .needs = Evidence::Batches | Evidence::Timing | Evidence::Processes,
                                  .alsoUses = Evidence::Signals,
                                  .scope = Scope::Machine};

}  // namespace loaderscope::inline findings
