#pragma once

#include "core/sources/record/files/trace_lease.h"
#include "core/trace/file/bounded_trace.h"

namespace loaderscope::inline sources {

/// `run.lstrace` and "node2" give `run.node2.lstrace`.
std::filesystem::path pathOfPart(const std::filesystem::path& trace, std::string_view part);

/// Where a trace that is being recorded lives. Keeps it out of other recorders' way, and puts it back if the program
/// clears its folder.
class TraceHome {
public:
    /// If another recorder is writing `wanted`, this one takes a name of its own, or fails where it may not. A file
    /// that is no trace is refused.
    static Result<TraceHome> claim(const std::filesystem::path& wanted, bool mayChangeName);

    /// Absolute.
    const std::filesystem::path& path() const { return path_; }

    /// To be called often while the program runs.
    void keep(BoundedTrace& trace);
    /// Does nothing if that name cannot be had.
    void rename(BoundedTrace& trace, const std::filesystem::path& wanted);
    /// After the program's end. Fails only if no folder would take the trace.
    Result<void> settle(BoundedTrace& trace);

private:
    enum class Older { Replace, Keep };

    Result<void> take(const std::filesystem::path& wanted, Older older, bool mayChangeName);
    Result<void> moveInto(BoundedTrace& trace, const std::filesystem::path& wanted, Older older, bool mayChangeName);

    std::filesystem::path path_;
    std::unique_ptr<TraceLease> lease_;
    std::int64_t lastLookNs_ = 0;
    int looksSinceLoss_ = 0;
};

}  // namespace loaderscope::inline sources
