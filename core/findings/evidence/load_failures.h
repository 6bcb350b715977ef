#pragma once

#include "core/findings/rule.h"
#include "core/trace/events/loader_events.h"

namespace loaderscope::inline findings {

struct LoadFailure {
    event::SampleFailed what;
    event::BatchBegan batch;
    Moment at;
};

/// Tells the failures that a loop may meet from those that come after it has stopped asking for batches. Worker
/// processes go on prefetching then, often from files that the program is already removing.
class LoadFailures {
public:
    /// Gives the failures that the event shows to have come while their loop was running.
    std::vector<LoadFailure> observe(const Event& event, const RunSoFar& run);

    /// Those that are not yet given, of loops that are waiting now.
    std::vector<LoadFailure> awaited() const;
    /// The first of each other loader, unless its loop has died.
    std::vector<LoadFailure> unasked() const;

private:
    struct Loop {
        std::uint32_t process = 0;
        bool isWaiting = false;
        bool hasDied = false;
        std::vector<LoadFailure> ahead;  ///< Since the loop last came back from the loader.
        std::optional<LoadFailure> firstDropped;
    };

    std::vector<LoadFailure> endWait(LoaderId loader, bool hasGoneOn);

    std::map<LoaderId, Loop> loops_;
};

}  // namespace loaderscope::inline findings
