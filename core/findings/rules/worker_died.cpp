#include "core/findings/owners/named_holders.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <csignal>

namespace loaderscope::inline findings {
namespace {

/// A worker ends by a signal or with a failure while its loader still needs it.
class WorkerDiedRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        if (const auto* began = event.as<event::EpochBegan>()) {
            running_[began->loader] = event.stamp.process;
        } else if (const auto* finished = event.as<event::EpochEnded>()) {
            running_.erase(finished->loader);
        } else if (const auto* probed = event.as<event::ThreadProbed>()) {
            whereabouts_[event.stamp.process] = {*probed, run.state.now};
        } else if (event.as<event::BatchBegan>()) {
            whereabouts_.erase(event.stamp.process);
        } else if (const auto* ended = event.as<event::ProcessEnded>()) {
            const ProcessRecord* process = run.processes.find(event.stamp.process);
            if (process && isFailure(*ended) && isNeededWorker(*process, run) && !isTearDown(*process, *ended, run))
                noteDeath(describe(*process, *ended, run));
            whereabouts_.erase(event.stamp.process);
        }
    }

    Judgement judge(const RunSoFar&) const override { return {findings_}; }

private:
    static constexpr std::int64_t recentNs = 30'000'000'000;

    bool isNeededWorker(const ProcessRecord& process, const RunSoFar& run) const {
        if (process.worker) return running_.contains(process.loader);
        // One that dies before its first batch is known only by how it was started.
        const auto isWorkersWord = [](const std::string& word) {
            return word.find("multiprocessing") != std::string::npos;
        };
        if (process.takesBatches ||
            (!process.start.isForked && std::ranges::none_of(process.start.command, isWorkersWord)))
            return false;
        return std::ranges::any_of(running_, [&](const auto& entry) {
            const auto loader = run.catalog.loaders.find(entry.first);
            const auto hasStarted = [&](const auto& other) {
                return other.second.worker && other.second.loader == entry.first;
            };
            return entry.second == process.start.parent && loader != run.catalog.loaders.end() &&
                   std::ranges::count_if(run.processes.all(), hasStarted) < loader->second.workers;
        });
    }

    bool isTearDown(const ProcessRecord& process, const event::ProcessEnded& ended, const RunSoFar& run) const {
        if (isFaultSignal(ended.signal.value_or(0)) && !run.catalog.stop) return false;
        const auto wasTold = [&](const ProcessRecord& told) {
            return told.signal && run.state.now.timeNs - told.signal->at.timeNs < recentNs;
        };
        const auto owner = running_.find(process.loader);
        const ProcessRecord* consumer =
            run.processes.find(owner == running_.end() ? process.start.parent : owner->second);
        if (run.catalog.stop || !consumer || wasTold(*consumer)) return true;
        return wasTold(process) &&
               (process.signal->what.signal == SIGINT || run.processes.find(process.signal->what.sender));
    }

    void noteDeath(Finding finding) {
        const auto same = std::ranges::find(findings_, finding.subject, &Finding::subject);
        if (same == findings_.end() && findings_.size() < maxFindings)
            findings_.push_back(std::move(finding));
        else if (same != findings_.end() && same->samples.size() < maxListedSamples)
            same->samples.insert(same->samples.end(), finding.samples.begin(), finding.samples.end());
    }

    Finding describe(const ProcessRecord& process, const event::ProcessEnded& ended, const RunSoFar& run) const {
        const std::uint32_t signal = ended.signal.value_or(0);
        const auto exited = signal == 0 ? whereabouts_.find(process.id) : whereabouts_.end();
        const bool hasExitLine = exited != whereabouts_.end();
        const bool hasLine =
            hasExitLine || (process.signal && run.state.now.timeNs - process.signal->at.timeNs < recentNs);
        const Moment at = hasExitLine ? exited->second.at : hasLine ? process.signal->at : run.state.now;
        const std::string how =
            signal != 0 ? "dies of " + signalName(signal) : fmt::format("exits with status {}", *ended.exitCode);
        Finding finding{.subject = how + lineOf(run.catalog, at.stack),
                        .severity = Severity::Error,
                        .title = "A worker " + how,
                        .message =
                            fmt::format("{} {}{}", capitalised(process.name()),
                                        signal != 0 ? whatSignalMeans(signal) : how, inFunction(run.catalog, at.stack)),
                        .fix = "run the loader with no workers, so that the failure shows in the main process",
                        .at = at};
        if (hasLine) finding.sites.push_back({"Died", at});
        if (const auto sample = hasExitLine ? exited->second.what.sample : process.sampleInFlight()) {
            finding.message += fmt::format(" while it loads sample {}", *sample);
            finding.fix = fmt::format("load sample {} by itself with no workers, and repair or exclude it", *sample);
            finding.samples = {*sample};
        }
        finding.message += '.';
        if (const std::string calls = innermostCalls(run.catalog, at.stack); !calls.empty())
            finding.figures.push_back({"Inside", calls});
        if (process.reading)
            finding.figures.push_back({"Its memory", formatBytes(process.reading->what.anonymousBytes)});
        if (!process.loading.empty()) finding.batch = process.loading.begin()->second.batch.batch;
        addCauses(signal, run, finding);
        return finding;
    }

    static void addCauses(std::uint32_t signal, const RunSoFar& run, Finding& finding) {
        const event::MachineRead& machine = run.processes.machine();
        if (signal == SIGKILL && run.processes.hasRunOutOfMemory(run.state.now)) {
            finding.title = "A worker is killed for want of memory";
            finding.message += " The kernel counted a kill for want of memory at that time.";
            finding.fix = "use fewer workers or less prefetch, or raise the memory limit";
            if (machine.memoryLimitBytes)
                finding.figures.push_back({"Memory limit", formatBytes(*machine.memoryLimitBytes)});
            addLastAccount(run.censuses, run.catalog, run.state.now, finding);
            finding.possibleCauses = {"leak", "copy-on-write-growth", "retained-batches", "shared-memory-pressure"};
        } else if (signal == SIGKILL) {
            finding.message += machine.memoryKills
                                   ? " The kernel counted no kill for want of memory, so another program sent it."
                                   : " The kernel's count of kills for want of memory could not be read.";
            finding.fix = fmt::format("look for what kills processes here, such as {}a scheduler's limit or earlyoom",
                                      machine.memoryKills ? "" : "the memory limit, ");
        } else if (signal == SIGBUS) {
            if (machine.sharedCapacityBytes && machine.sharedUsedBytes)
                finding.figures.push_back(
                    {"Shared memory in use", fmt::format("{} of {}", formatBytes(*machine.sharedUsedBytes),
                                                         formatBytes(*machine.sharedCapacityBytes))});
            finding.message +=
                " A mapped file that has been cut short does that, and so does a full shared-memory mount.";
            finding.possibleCauses = {"shared-memory-pressure"};
        } else {
            finding.possibleCauses = {"double-free", "dangling-alias", "descriptor-growth"};
        }
    }

    std::map<LoaderId, std::uint32_t> running_;  ///< Loaders in an epoch, with the processes that take their batches.
    std::map<std::uint32_t, ProcessRecord::Seen<event::ThreadProbed>> whereabouts_;  ///< By process.
    std::vector<Finding> findings_;
};

}  // namespace

extern const FindingKind workerDiedKind{.name = "worker-died",
                                        .makeRule = makeRule<WorkerDiedRule>,
                                        .needs = Evidence::Batches | Evidence::Signals,
                                        .alsoUses = Evidence::Processes,
                                        .scope = Scope::Machine};

}  // namespace loaderscope::inline findings
