#pragma once

#include "core/sources/record/event_out.h"
#include "core/trace/events/event.h"

#include <map>
#include <set>

namespace loaderscope::inline sources {

/// Joins the pauses of a program's threads into pauses of the run, during which time passes only while a worker loads.
class PauseCutter {
public:
    explicit PauseCutter(EventOut out) : out_(std::move(out)) {}

    /// In order of time.
    void pass(const Event& event);
    bool isPaused() const { return !held_.empty(); }

private:
    using ThreadKey = std::pair<std::uint32_t, std::uint32_t>;  ///< Process and thread.

    void passWhilePaused(const Event& event);
    void forgetProcess(const Stamp& end);

    EventOut out_;
    std::set<ThreadKey> held_;
    std::set<ThreadKey> loading_;
    std::int64_t clockNs_ = 0;
};

}  // namespace loaderscope::inline sources
