#pragma once

#include "core/record/recording.h"
#include "core/report/report.h"
#include "core/trace/bounded_trace.h"

namespace loaderscope {

/// Records a program into a trace of bounded size, and judges its events as they come. Whatever goes wrong with the
/// trace, the program runs on.
class JudgedRecording {
public:
    /// A file at `path` is replaced only if it is a trace, and only once the program has started.
    static Result<std::unique_ptr<JudgedRecording>> start(RecordedProgram program, const std::filesystem::path& path,
                                                          std::uint64_t limitBytes);

    Recording& recording() { return *recording_; }
    /// Returns false if more is waiting.
    bool advance();
    /// Why the recording has stopped before the program, if it has.
    const std::optional<Error>& failure() const { return failure_; }
    /// Kills the program's first process if it still runs.
    Report finish();

private:
    Result<void> store();
    void giveUp(Error error);

    RuleSet rules_;
    std::optional<BoundedTrace> trace_;
    std::unique_ptr<Recording> recording_;
    std::optional<Error> failure_;
};

}  // namespace loaderscope
