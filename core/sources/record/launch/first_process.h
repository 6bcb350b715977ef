#pragma once

#include "core/sources/record/launch/child_process.h"

namespace loaderscope::inline sources {

/// The process that a recording begins with. Either we started it, or it started us, to record a `with` block of its
/// own. That one outlives the recording, which never kills it.
class FirstProcess {
public:
    explicit FirstProcess(ChildProcess child) : id_(child.id()), child_(std::move(child)) {}
    /// The process that started us.
    FirstProcess();

    std::uint32_t id() const { return id_; }
    /// Absent while it runs, or is in its block. Does not wait.
    const std::optional<event::ProcessEnded>& end();
    void noteEndOfBlock(const event::ProcessEnded& end) { endOfBlock_ = end; }
    /// Does nothing after the end. `value` is that of a queued signal.
    void signal(int number, std::optional<sigval> value = std::nullopt);
    /// Afterwards end() is present.
    void finish();

private:
    std::uint32_t id_;
    std::optional<ChildProcess> child_;
    std::optional<event::ProcessEnded> endOfBlock_;
};

}  // namespace loaderscope::inline sources
