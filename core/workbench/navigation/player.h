#pragma once

#include "core/workbench/navigation/breakpoints.h"

namespace loaderscope::inline workbench {

/// Moves the cursor through events that are already there, at the run's own pace.
class Player {
public:
    struct Turn {
        bool hasMoved = false;
        std::optional<Stop> stop;
    };

    Player(Cursor& cursor, const BreakpointWatch& watch) : cursor_(cursor), watch_(watch) {}

    /// The next move is then due at once.
    void restart() { movedAt_ = {}; }
    Turn playBatch(bool moreMayCome);
    /// For a run that has no batches.
    Turn playByTime();

private:
    std::optional<Stop> stopUpTo(Sequence sequence) const;

    Cursor& cursor_;
    const BreakpointWatch& watch_;
    std::chrono::steady_clock::time_point movedAt_;
};

}  // namespace loaderscope::inline workbench
