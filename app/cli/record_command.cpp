#include "app/cli/commands.h"
#include "app/cli/signal_relay.h"
#include "app/cli/terminal.h"
#include "core/base/launcher.h"
#include "core/findings/evidence/processes.h"
#include "core/findings/sure_findings.h"
#include "core/output/text_report.h"
#include "core/sources/record/files/recovery.h"
#include "core/sources/record/judged_recording.h"
#include "core/sources/record/launch/command_names.h"

#include <fmt/format.h>
#include <thread>

namespace loaderscope::cli {
namespace {

using RecordClock = std::chrono::steady_clock;

/// Between a time limit's SIGTERM and its SIGKILL.
constexpr std::chrono::seconds timeToTidyUp{10};
constexpr int timedOutStatus = 124;

void passOnSignal(const SignalRelay::Arrival& arrival, Recording& recording) {
    if (arrival.signal == SIGCONT) return recording.noteResumed();
    // Programs use the others for their own ends, such as saving a checkpoint.
    constexpr int requestsToStop[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    if (std::ranges::count(requestsToStop, arrival.signal) > 0)
        recording.noteStop({static_cast<std::uint32_t>(arrival.signal)});
    if (!arrival.reachedGroup) recording.signalFirstProcess(arrival.signal, arrival.value);
}

/// Returns whether the time limit ended it. `look` is called after each reading of the logs.
bool watchProgram(JudgedRecording& run, SignalRelay& relay, std::optional<double> timeoutSeconds,
                  const std::function<void()>& look) {
    const RecordClock::time_point started = RecordClock::now();
    Recording& recording = run.recording();
    std::optional<RecordClock::time_point> timedOut;
    bool hasWarned = false;
    while (!recording.end()) {
        const bool isLevel = run.advance();
        look();
        if (run.failure() && !std::exchange(hasWarned, true)) {
            printWarning(*run.failure());
            printNote("Recording has stopped. The program goes on.");
        }
        const auto interval = recording.drainInterval();
        if (const auto arrival = relay.wait(isLevel ? interval : std::chrono::milliseconds(0)); arrival.signal != 0)
            passOnSignal(arrival, recording);

        const RecordClock::time_point now = RecordClock::now();
        if (timedOut && now - *timedOut >= timeToTidyUp) recording.signalAllProcesses(SIGKILL);
        if (timedOut || !timeoutSeconds || std::chrono::duration<double>(now - started).count() < *timeoutSeconds ||
            recording.end())
            continue;
        recording.noteStop({SIGTERM, true});
        recording.signalAllProcesses(SIGTERM);
        timedOut = RecordClock::now();
    }
    // A signal to the group can end the program before we look.
    if (const auto arrival = relay.wait({}); arrival.signal != 0) passOnSignal(arrival, recording);
    return timedOut.has_value();
}

event::SourceDeclared sourceOfRun(const RecordOptions& options, const std::optional<LauncherTask>& task) {
    event::SourceDeclared source{.kind = "recorded program", .title = titleOfCommand(options.command)};
    if (!task) return source;
    source.attributes = {{taskAttribute, std::to_string(task->rank)},
                         {taskCountAttribute, std::to_string(task->count)}};
    if (!task->job.empty()) source.attributes.push_back({"job", task->job});
    return source;
}

/// With the folder as the user wrote it, if the trace is still there.
std::string shownPath(const std::filesystem::path& trace, const std::filesystem::path& asked) {
    std::error_code ignored;
    const std::filesystem::path beside = asked.parent_path() / trace.filename();
    return std::filesystem::absolute(beside, ignored) == trace ? beside : trace;
}

/// `wholeRun` names the traces of all ranks, if this is one of several.
std::string whereTraceIs(const JudgedRecording& run, const std::filesystem::path& asked, const std::string& wholeRun) {
    if (run.tracePath().empty()) return "No trace could be saved.";
    const std::string shown = shownPath(run.tracePath(), asked);
    const std::string saved = run.failure() ? fmt::format("Only the run up to where recording stopped is in {}.", shown)
                                            : fmt::format("Saved {}.", shown);
    return saved + " " + (wholeRun.empty() ? howToSee(shown) : howToSee(wholeRun, "the whole run"));
}

/// What is printed among the program's own output, while it runs.
class Commentary {
public:
    Commentary(JudgedRecording& run, std::filesystem::path asked) : run_(run), asked_(std::move(asked)) {}

    void look() {
        if (run_.recording().isAwaitingWindow() && !std::exchange(hasSaidWaiting_, true)) {
            printNote(fmt::format("loaderscope: the program is waiting at its first batch. To go on, run `{}`.",
                                  windowCommandFor(shownPath(run_.tracePath(), asked_))));
        }
        const std::int64_t nowNs = monotonicNs();
        // Python takes seconds to end after a traceback, which must stay in view.
        constexpr std::int64_t silenceAfterTracebackNs = 30'000'000'000;
        if (const std::string_view process = run_.rules().catalog().attribute("last-traceback-process");
            std::exchange(lastFailedProcess_, process) != process)
            nextVerdictNs_ = nowNs + silenceAfterTracebackNs;
        if (nowNs < nextVerdictNs_ || run_.recording().end()) return;
        for (const Finding& finding : findings_.look(run_.rules().verdict(), nowNs))
            printNote("\nloaderscope, while the program runs:\n" + shortText(finding, run_.rules().catalog()));
        // Judging must not keep the recorder from its logs, so it gets a fiftieth of the time at most.
        nextVerdictNs_ = nowNs + std::max<std::int64_t>(1'000'000'000, 50 * (monotonicNs() - nowNs));
    }

private:
    JudgedRecording& run_;
    std::filesystem::path asked_;
    SureFindings findings_;
    std::string lastFailedProcess_;
    std::int64_t nextVerdictNs_ = 0;
    bool hasSaidWaiting_ = false;
};

}  // namespace

Result<ExitStatus> recordCommand(const Invocation& call) {
    const RecordOptions& options = call.record;
    if (options.maxBytes < BoundedTrace::smallestLimitBytes) {
        return fail({.cause = fmt::format("--max-size is only {}", formatBytes(options.maxBytes)),
                     .fix = fmt::format("give it {} or more", formatBytes(BoundedTrace::smallestLimitBytes))});
    }
    const std::filesystem::path asked = call.output.empty() ? freshTracePath({}) : call.output;
    std::optional<LauncherTask> task = options.keepsName ? std::nullopt : launcherTask();
    if (task && task->count == 1) task.reset();
    const std::filesystem::path wanted = task ? pathOfPart(asked, fmt::format("rank{}", task->rank)) : asked;
    LS_ASSIGN(SignalRelay relay, SignalRelay::create());
    LS_ASSIGN(TraceHome home, TraceHome::claim(wanted, !options.keepsName));
    if (home.path().filename() != wanted.filename()) {
        printNote(fmt::format("Another recorder is writing {}, so this one writes {}.", wanted.string(),
                              shownPath(home.path(), asked)));
    }
    LS_ASSIGN(const auto run,
              JudgedRecording::start({.command = options.command,
                                      .keepsSource = options.keepsSource,
                                      .source = sourceOfRun(options, task),
                                      .injection = Injection{options.allAllocations, options.guardsAliases,
                                                             options.startsPaused, options.keepsContents}},
                                     std::move(home), options.maxBytes));
    const std::jthread sweeper(sweepOrphanedLogs);

    bool isNode = false;
    const auto nameAfterNode = [&] {
        const std::optional<std::uint32_t>& node = run->recording().node();
        if (!node || options.keepsName || std::exchange(isNode, true)) return;
        run->renameTrace(pathOfPart(asked, fmt::format("node{}", task ? task->rank : *node)));
        printNote(
            fmt::format("The job spans machines, so this one's trace is {}.", shownPath(run->tracePath(), asked)));
    };
    Commentary commentary(*run, asked);
    const bool timedOut = watchProgram(*run, relay, options.timeoutSeconds, [&] {
        nameAfterNode();
        commentary.look();
    });
    const bool hasWarned = run->failure().has_value();
    const Report report = run->finish();
    if (run->failure() && (!hasWarned || run->tracePath().empty())) printWarning(*run->failure());
    nameAfterNode();

    const std::filesystem::path folder = asked.has_parent_path() ? asked.parent_path() : ".";
    const std::string wholeRun = call.output.extension() == ".lstrace" ? call.output : folder;
    const event::ProcessEnded& end = *run->recording().end();
    const bool hasFailedByItself = isFailure(end) && !report.catalog.stop;
    printNote("\n" + (hasFailedByItself ? shortestText(report) : shortText(report)));
    printNote(whereTraceIs(*run, asked, task || isNode ? wholeRun : ""));
    return static_cast<ExitStatus>(timedOut     ? timedOutStatus
                                   : end.signal ? 128 + *end.signal
                                                : end.exitCode.value_or(0));
}

}  // namespace loaderscope::cli
