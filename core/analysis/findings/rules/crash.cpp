#include "core/analysis/findings/rule.h"
#include "core/analysis/findings/wording.h"
#include "core/events/event.h"

#include <cerrno>
#include <csignal>
#include <set>

namespace loaderscope {
namespace {

/// A process other than a loader's worker dies of a fault.
class CrashRule final : public Rule {
public:
    void observe(const Event& event, const RunSoFar& run) override {
        if (const auto* freed = event.as<event::Freed>()) {
            const BlockState* block = run.state.block(freed->block);
            if (freed->offsetBytes > 0 || (block && block->releases.size() > 1))
                spoiledHeaps_.insert(event.stamp.process);
        }
        const auto* ended = event.as<event::ProcessEnded>();
        const ProcessRecord* process = ended ? run.processes.find(event.stamp.process) : nullptr;
        if (!process) return;
        const bool hasSpoiledHeap = spoiledHeaps_.erase(process->id) > 0;
        if (process->worker || !isFaultSignal(ended->signal.value_or(0))) return;

        Finding finding = describe(*process, *ended->signal, run);
        finding.onlyIfUnexplained = hasSpoiledHeap;
        if (hasSpoiledHeap) finding.possibleCauses = {"double-free", "mismatched-free"};
        const bool isCentral = process->id == run.catalog.mainProcess || process->takesBatches;
        std::vector<Finding>& list = isCentral ? central_ : others_;
        if (list.size() < maxFindings && std::ranges::find(list, finding.subject, &Finding::subject) == list.end())
            list.push_back(std::move(finding));
    }

    Judgement judge(const RunSoFar& run) const override {
        // Programs probe the machine with children that are expected to crash.
        const auto& exit = run.catalog.exit;
        const bool hasFailed = exit && (exit->signal || exit->exitCode.value_or(0) != 0);
        return {central_.empty() && hasFailed ? others_ : central_};
    }

private:
    static Finding describe(const ProcessRecord& process, std::uint32_t signal, const RunSoFar& run) {
        const auto* seen = process.signal && isFaultSignal(process.signal->what.signal) ? &*process.signal : nullptr;
        if (seen) signal = seen->what.signal;
        const Moment at = seen ? seen->at : run.state.now;
        const std::string who = process.id == run.catalog.mainProcess ? "the program" : process.name();
        Finding finding{.subject = lineOf(run.catalog, at.stack),
                        .severity = Severity::Error,
                        .title = fmt::format("{} dies of {}", capitalised(who), signalName(signal)),
                        .message = fmt::format("{} {}{}.", capitalised(who), whatSignalMeans(signal),
                                               inFunction(run.catalog, at.stack)),
                        .fix = "run it under a debugger or AddressSanitizer from the line shown",
                        .sites = {{"Crashed", at}},
                        .at = at};
        if (const std::string calls = innermostCalls(run.catalog, at.stack); !calls.empty())
            finding.figures.push_back({"Inside", calls});
        if (seen && seen->what.address)
            finding.figures.push_back({"Address", fmt::format("{:#x}", *seen->what.address)});
        if (const auto sample = process.sampleInFlight()) {
            finding.message += fmt::format(" It was loading sample {}.", *sample);
            finding.fix = fmt::format("load sample {} by itself under a debugger", *sample);
            finding.samples = {*sample};
        }
        if (signal == SIGBUS) finding.possibleCauses = {"shared-memory-pressure"};
        if (signal == SIGSEGV) finding.possibleCauses = {"dangling-alias"};
        if (process.failedCall) addFailedCall(*process.failedCall, finding);
        return finding;
    }

    static void addFailedCall(const ProcessRecord::Seen<event::FileCallFailed>& seen, Finding& finding) {
        constexpr std::int64_t justBeforeNs = 5'000'000'000;
        const event::FileCallFailed& call = seen.what;
        const std::int64_t agoNs =
            static_cast<std::int64_t>(call.agoNs) + std::max<std::int64_t>(finding.at.timeNs - seen.at.timeNs, 0);
        if (agoNs > justBeforeNs) return;
        finding.message += fmt::format(" {} earlier, {} failed on {}: {}.", formatDuration(agoNs), call.call, call.path,
                                       std::generic_category().message(static_cast<int>(call.error)));
        finding.file = call.path;
        finding.sites.push_back({"File call failed", seen.at});
        if (call.error != ENOENT) {
            finding.fix = "mend what made that call fail, and check its result";
            return;
        }
        const std::uint64_t more =
            call.neighbourCount - std::min<std::uint64_t>(call.neighbourCount, call.neighbours.size());
        finding.fix = call.neighbours.empty()
                          ? "put the file there or correct its path; its folder is empty or missing too"
                          : fmt::format("put the file there or correct its name; the folder holds {}{}",
                                        fmt::join(call.neighbours, ", "),
                                        more > 0 ? fmt::format(" and {} more", formatCount(more)) : "");
    }

    std::set<std::uint32_t> spoiledHeaps_;
    std::vector<Finding> central_;
    std::vector<Finding> others_;
};

}  // namespace

std::unique_ptr<Rule> makeCrashRule() {
    return std::make_unique<CrashRule>();
}

}  // namespace loaderscope
