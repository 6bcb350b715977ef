#include "app/cli/commands.h"
#include "app/cli/signal_relay.h"
#include "app/cli/terminal.h"
#include "core/report/judged_recording.h"
#include "core/report/text_report.h"

#include <fmt/format.h>
#include <unistd.h>

namespace loaderscope::cli {
namespace {

using RecordClock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds drainInterval{200};
constexpr std::chrono::milliseconds watchedDrainInterval{15};
/// Between a time limit's SIGTERM and its SIGKILL.
constexpr std::chrono::seconds timeToTidyUp{10};
constexpr int timedOutStatus = 124;

void passOnSignal(const SignalRelay::Arrival& arrival, Recording& recording) {
    if (arrival.signal == SIGCONT) return recording.noteResumed();
    if (arrival.signal != SIGUSR1 && arrival.signal != SIGUSR2)
        recording.noteStop({static_cast<std::uint32_t>(arrival.signal)});
    if (!arrival.reachedGroup) recording.signalFirstProcess(arrival.signal);
}

/// Returns whether the time limit ended it.
bool watchProgram(JudgedRecording& run, SignalRelay& relay, std::optional<double> timeoutSeconds) {
    const RecordClock::time_point started = RecordClock::now();
    Recording& recording = run.recording();
    std::optional<RecordClock::time_point> timedOut;
    bool hasWarned = false;
    while (!recording.end()) {
        const bool isLevel = run.advance();
        if (run.failure() && !std::exchange(hasWarned, true)) {
            printWarning(*run.failure());
            printNote("Recording has stopped. The program goes on.");
        }
        const auto interval = recording.isWatched() ? watchedDrainInterval : drainInterval;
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

}  // namespace

Result<ExitStatus> recordCommand(const Invocation& call) {
    const RecordOptions& options = call.record;
    if (options.maxBytes < BoundedTrace::smallestLimitBytes) {
        return fail({.cause = fmt::format("--max-size is only {}", formatBytes(options.maxBytes)),
                     .fix = fmt::format("give it {} or more", formatBytes(BoundedTrace::smallestLimitBytes))});
    }
    std::filesystem::path path = call.output.empty() ? freshTracePath({}) : call.output;
    event::SourceDeclared source{.kind = "recorded program", .title = titleOfCommand(options.command)};
    const std::optional<RunPartName> part = options.keepsName ? std::nullopt : partOfRun(options.command);
    if (part)
        path.replace_filename(fmt::format("{}.{}{}", path.stem().native(), part->name, path.extension().native()));
    if (part && part->task) {
        source.attributes = {{taskAttribute, std::to_string(part->task->rank)},
                             {taskCountAttribute, std::to_string(part->task->count)}};
    }
    LS_ASSIGN(SignalRelay relay, SignalRelay::create());
    LS_ASSIGN(const auto run,
              JudgedRecording::start({.command = options.command,
                                      .source = std::move(source),
                                      .injection = Injection{options.allAllocations, options.guardsAliases,
                                                             options.startsPaused, options.keepsContents}},
                                     path, options.maxBytes));
    if (options.startsPaused && ::isatty(STDERR_FILENO))
        printNote(
            fmt::format("The program will wait at its first batch until you run `loaderscope {}`.", path.string()));
    const bool timedOut = watchProgram(*run, relay, options.timeoutSeconds);
    const bool hasWarned = run->failure().has_value();
    const Report report = run->finish();
    if (run->failure() && !hasWarned) printWarning(*run->failure());

    printNote("\n" + shortText(report));
    const std::filesystem::path folder = path.has_parent_path() ? path.parent_path() : ".";
    printNote(fmt::format("Saved {0}. Open {1} with `loaderscope {2}`, or read it with `loaderscope report {2}`.",
                          path.string(), part ? "the whole run" : "it",
                          (!part                                   ? path
                           : call.output.extension() == ".lstrace" ? call.output
                                                                   : folder)
                              .string()));
    const event::ProcessEnded& end = *run->recording().end();
    return static_cast<ExitStatus>(timedOut     ? timedOutStatus
                                   : end.signal ? 128 + *end.signal
                                                : end.exitCode.value_or(0));
}

}  // namespace loaderscope::cli
