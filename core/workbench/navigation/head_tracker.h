#pragma once

#include "core/workbench/navigation/cursor.h"

namespace loaderscope::inline workbench {

class ProgramControl;

/// Keeps the cursor on the newest event of a growing trace, at a rate that a screen can show.
class HeadTracker {
public:
    explicit HeadTracker(Cursor& cursor) : cursor_(cursor) {}

    void start();
    bool lags() const;
    /// Returns whether the cursor has moved. `program` may be null.
    bool keepUp(const ProgramControl* program);

private:
    BatchId batchAtHead(const ProgramControl* withPreviews) const;

    Cursor& cursor_;
    std::chrono::steady_clock::time_point movedAt_;
    std::chrono::steady_clock::time_point sawDeliveryAt_;
    std::size_t deliveries_ = 0;
    bool showsOlderBatch_ = false;
};

}  // namespace loaderscope::inline workbench
