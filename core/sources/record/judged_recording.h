#pragma once

#include "core/findings/report.h"
#include "core/sources/record/files/trace_home.h"
#include "core/sources/record/recording.h"

namespace loaderscope::inline sources {

/// Records a program into a trace of bounded size, and judges its events as they come. Whatever goes wrong with the
/// trace, the program runs on.
class JudgedRecording {
public:
    /// An older trace at the home's path is replaced only once the program has started.
    static Result<std::unique_ptr<JudgedRecording>> start(RecordedProgram program, TraceHome home,
                                                          std::uint64_t limitBytes);
    explicit JudgedRecording(TraceHome home) : home_(std::move(home)) {}

    Recording& recording() { return *recording_; }
    /// Returns false if more is waiting.
    bool advance();
    /// Why the recording has stopped before the program, if it has.
    const std::optional<Error>& failure() const { return failure_; }
    /// On the events so far.
    const RuleSet& rules() const { return rules_; }
    /// Does nothing if that name cannot be had.
    void renameTrace(const std::filesystem::path& wanted);
    /// Absolute. Empty if there is no trace, or if finish() could not save it.
    std::filesystem::path tracePath() const { return trace_ ? trace_->path() : std::filesystem::path(); }
    /// Kills the program's first process if it still runs.
    Report finish();

private:
    Result<void> store();
    void keepCitedLines(const Verdict& verdict);
    void linkLogs();
    void giveUp(Error error);

    RuleSet rules_;
    TraceHome home_;
    std::optional<BoundedTrace> trace_;
    std::unique_ptr<Recording> recording_;
    std::filesystem::path linkedPath_;
    std::optional<Error> failure_;
};

}  // namespace loaderscope::inline sources
