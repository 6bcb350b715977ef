#pragma once

#include "core/views/timeline.h"

namespace loaderscope::inline workbench {

/// The stretch of a run that the timeline shows. It follows the cursor, and sizes itself until the user zooms.
class TimelineWindow {
public:
    /// `expectedStepNs` is how long a live run's consumer holds a batch, or 0.
    explicit TimelineWindow(std::int64_t expectedStepNs = 0) : expectedStepNs_(expectedStepNs) {}

    /// A factor over 1 zooms in. `anchor`, from 0 to 1 across the window, stays put.
    void zoom(double factor, double anchor);
    /// In widths of the window.
    void pan(double distance);
    void showAll();

    void update(const RunIndex& run);
    TimeRange range() const { return range_; }

private:
    enum class Sizing { Automatic, Chosen, All };

    std::int64_t automaticSpanNs(const RunIndex& run) const;

    std::int64_t expectedStepNs_;
    Sizing sizing_ = Sizing::Automatic;
    TimeRange range_;
    std::int64_t followedNs_ = -1;
};

}  // namespace loaderscope::inline workbench
