#include "core/findings/owners/named_holders.h"
#include "core/findings/rule.h"
#include "core/findings/wording.h"
#include "core/trace/events/event.h"

#include <cerrno>
#include <csignal>
#include <set>

namespace loaderscope::inline findings {
namespace {

/// A process other than a loader's worker dies of a fault, or is killed for want of memory.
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
        const bool isOutOfMemory = ended->signal == unsigned{SIGKILL} && run.processes.hasRunOutOfMemory(run.state.now);
        if (process->worker || !(isOutOfMemory || isFaultSignal(ended->signal.value_or(0)))) return;

        Finding finding = isOutOfMemory ? describeKill(*process, run) : describe(*process, *ended->signal, run);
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
        const bool hasFailed = exit && isFailure(*exit);
        return {central_.empty() && hasFailed ? others_ : central_};
    }

private:
    using FailedCall = ProcessRecord::Seen<event::FileCallFailed>;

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
        if (process.failedCall && mayExplain(*process.failedCall, signal, at, run.catalog))
            addFailedCall(*process.failedCall, finding);
        return finding;
    }

    static Finding describeKill(const ProcessRecord& process, const RunSoFar& run) {
        const std::string who = process.id == run.catalog.mainProcess ? "The program" : capitalised(process.name());
        Finding finding{.subject = "memory",
                        .severity = Severity::Error,
                        .title = who + " is killed for want of memory",
                        .message =
                            who + " gets SIGKILL, and the kernel counted a kill for want of memory at that time.",
                        .fix = "hold less in the largest owners, use fewer workers, or raise the memory limit",
                        .at = run.state.now,
                        .possibleCauses = {"leak", "copy-on-write-growth", "retained-batches"}};
        if (const auto limit = run.processes.machine().memoryLimitBytes)
            finding.figures.push_back({"Memory limit", formatBytes(*limit)});
        addLastAccount(run.censuses, run.catalog, run.state.now, finding);
        return finding;
    }

    static std::int64_t timeBetween(const FailedCall& seen, const Moment& crash) {
        return static_cast<std::int64_t>(seen.what.agoNs) + std::max<std::int64_t>(crash.timeNs - seen.at.timeNs, 0);
    }

    /// Programs look for files that are not there all the time, so the last call that failed is rarely to blame.
    static bool mayExplain(const FailedCall& seen, std::uint32_t signal, const Moment& crash, const Catalog& catalog) {
        constexpr std::int64_t atOnceNs = 500'000'000;
        // A library may hand its error to another thread, and print a stack, before it aborts.
        constexpr std::int64_t reportingNs = 5'000'000'000;
        if (isInImport(catalog, seen.at.stack) && !isInImport(catalog, crash.stack)) return false;
        const bool isOnlyAQuestion = seen.what.call == "stat" || seen.what.call == "access";
        const bool isSameThread = seen.at.thread == crash.thread;
        // Short of an abort, it takes the use of a pointer or descriptor that the call should have given.
        if (signal != SIGABRT) return isSameThread && !isOnlyAQuestion && timeBetween(seen, crash) <= atOnceNs;
        const StackFrame* caller = catalog.site(seen.at.stack);
        const bool hasMovedOn =
            caller && caller->isUser && lineOf(catalog, seen.at.stack) != lineOf(catalog, crash.stack);
        return timeBetween(seen, crash) <= (isOnlyAQuestion || (isSameThread && hasMovedOn) ? atOnceNs : reportingNs);
    }

    static std::string fixFor(const event::FileCallFailed& call) {
        if (call.error != ENOENT) return "fix what made the call fail, and check its result";
        if (call.neighbours.empty())
            return "put the file there or correct its path (its folder is empty or missing too)";
        const std::uint64_t more =
            call.neighbourCount - std::min<std::uint64_t>(call.neighbourCount, call.neighbours.size());
        return fmt::format("put the file there or correct its name (the folder holds {}{})",
                           fmt::join(call.neighbours, ", "),
                           more > 0 ? fmt::format(" and {} more", formatCount(more)) : "");
    }

    static void addFailedCall(const FailedCall& seen, Finding& finding) {
        const event::FileCallFailed& call = seen.what;
        finding.message += fmt::format(" The cause may be that, {} earlier, {} failed on {}: {}.",
                                       formatDuration(timeBetween(seen, finding.at)), call.call, call.path,
                                       std::generic_category().message(static_cast<int>(call.error)));
        finding.file = call.path;
        finding.sites.push_back({"File call failed", seen.at});
        finding.fix = fmt::format("if that is the cause, {}; otherwise {}", fixFor(call), finding.fix);
    }

    std::set<std::uint32_t> spoiledHeaps_;
    std::vector<Finding> central_;
    std::vector<Finding> others_;
};

}  // namespace

extern const FindingKind crashKind{
    .name = "crash", .makeRule = makeRule<CrashRule>, .needs = Evidence::Signals, .scope = Scope::Machine};

}  // namespace loaderscope::inline findings
