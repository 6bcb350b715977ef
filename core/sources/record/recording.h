#pragma once

#include "core/sources/record/census/accountant.h"
#include "core/sources/record/control/pause_cutter.h"
#include "core/sources/record/control/pause_watchdog.h"
#include "core/sources/record/gpu/gpu_spaces.h"
#include "core/sources/record/launch/first_process.h"
#include "core/sources/record/launch/launch.h"
#include "core/sources/record/logs/backlog_watch.h"
#include "core/sources/record/logs/log_folder.h"
#include "core/sources/record/logs/log_translator.h"
#include "core/sources/record/processes/process_poller.h"
#include "core/sources/record/processes/stall_watch.h"
#include "core/sources/record/processes/survivors.h"
#include "core/sources/record/sampling/sample_translator.h"

namespace loaderscope::inline sources {

/// A running program, and the turning of its logs into events. For one thread at a time.
class Recording {
public:
    /// No event comes before the first call to advance().
    static Result<std::unique_ptr<Recording>> start(RecordedProgram program, EventOut out);
    Recording(RecordedProgram program, EventOut out, LogFolder logs, PauseWatchdog pausing, FirstProcess first,
              std::int64_t startedNs);

    /// Passes on what has been logged, and takes the readings that are due. Returns false if more is waiting.
    Result<bool> advance();
    /// How long to wait before the next call. A window that follows wants the events soon.
    std::chrono::milliseconds drainInterval() const {
        return std::chrono::milliseconds(pausing_.isWatched() ? 15 : 500);
    }
    /// Absent while the program's first process runs.
    const std::optional<event::ProcessEnded>& end();
    void noteEndOfBlock(const event::ProcessEnded& end) { first_.noteEndOfBlock(end); }
    /// Passes on the rest. Kills the first process if we started it and it still runs.
    Result<event::ProcessEnded> finish();
    /// Lets the program run on unrecorded.
    void abandon();

    /// Which of a job's machines this is, once a launcher that the program has started says so.
    const std::optional<std::uint32_t>& node() const { return node_; }
    /// Whether the program is held, with no window come yet to let it go on.
    bool isAwaitingWindow() const { return pauses_.isPaused() && pausing_.isAwaitingWindow(); }
    const std::filesystem::path& logFolder() const { return logs_.path(); }
    void keepSourceLine(const StackFrame& frame) { context_.sources.keepLine(frame.file, frame.line); }

    /// Notes that the program is to end, and gives threads that are stuck the time to say where.
    void noteStop(event::StopRequested request);
    /// The recorder has been continued after a stop, which held the program too.
    void noteResumed() { wasSuspended_ = true; }
    void signalFirstProcess(int signal, std::optional<sigval> value) { first_.signal(signal, value); }
    void signalAllProcesses(int signal);

private:
    void writeOpening();
    void heedWindow();
    bool probeThreadsSilentFor(std::int64_t silenceNs);
    void passOn(Event& event);
    void passOnStart(const Stamp& stamp, event::ProcessStarted started);
    bool noteNode(const LogRecord& record);
    void passOnDeferred(std::int64_t upToNs);
    bool readRecord(std::uint64_t log, const LogRecord& record);
    void endProcess(const Stamp& stamp, const event::ProcessEnded& end);
    void closeLogOf(const Stamp& stamp);

    RecordedProgram program_;
    PauseCutter pauses_;
    LogFolder logs_;
    PauseWatchdog pausing_;
    FirstProcess first_;
    std::int64_t startedNs_;
    std::int64_t endedNs_ = 0;  ///< When that was first seen. Its logs may take much longer to read.
    RecordingContext context_;
    ProcessPoller poller_;
    std::optional<SampleTranslator> samples_;  ///< Only for a program that has the preload library.
    // These two need the library from the program's start, which a `with` block lacks: its blocks and signal handler.
    std::optional<Accountant> accountant_;
    std::optional<StallWatch> stalls_;
    BacklogWatch backlog_;
    Survivors survivors_;
    GpuSpaces gpus_{context_};
    std::map<std::uint64_t, LogTranslator> openLogs_;
    std::map<std::uint32_t, std::uint64_t> logOfProcess_;
    std::map<std::uint32_t, event::ProcessEnded> foundDead_;
    std::optional<std::uint32_t> node_;
    Evidence declared_ = Evidence::None;
    std::int64_t lastEventNs_ = 0;
    bool hasOpened_ = false;
    bool hasLogs_ = false;
    bool hasForeignProcesses_ = false;
    bool wasToldToStop_ = false;
    bool wasSuspended_ = false;
    bool isAbandoned_ = false;
    bool wasAskedToEnd_ = false;
};

}  // namespace loaderscope::inline sources
