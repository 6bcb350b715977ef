#pragma once

#include "core/views/batches/batch_detail.h"
#include "core/views/index/run_index.h"
#include "core/workbench/program/program_control.h"
#include "core/workbench/program/program_output.h"
#include "core/workbench/program/program_status.h"

#include <chrono>

namespace loaderscope::inline workbench {

/// What goes with a trace file that may still be growing: the program that it is of, and that program's output.
class FollowedTrace {
public:
    explicit FollowedTrace(const std::filesystem::path& path) : path_(path), output_(outputPathFor(path)) {}

    /// Call after each reading of the trace. Returns whether status() has changed.
    bool look(const RunIndex& run);
    /// Whether another file has taken its place, as when the recorder thins it.
    bool wasReplaced(const RunIndex& run) const;

    /// Null unless the program was running on this machine when the trace was opened.
    ProgramControl* program() const { return program_.get(); }
    bool isGrowing() const { return isGrowing_; }
    const ProgramStatus& status() const { return status_; }

private:
    ProgramStatus statusOf(const RunIndex& run) const;
    std::string rankWarning(const RunIndex& run) const;

    std::filesystem::path path_;
    ProgramOutput output_;
    std::unique_ptr<ProgramControl> program_;
    bool hasLookedForProgram_ = false;
    std::optional<std::uint64_t> knownEvents_;
    std::optional<std::chrono::steady_clock::time_point> grewAt_;
    bool isGrowing_ = false;
    ProgramStatus status_;
};

}  // namespace loaderscope::inline workbench
