#include "core/workbench/navigation/head_tracker.h"

#include "core/workbench/program/program_control.h"

namespace loaderscope::inline workbench {
namespace {

/// A quick loop has previews of only some batches. One of them may stand in for the newest batch for this long.
constexpr std::chrono::milliseconds mostPreviewAge{80};

}  // namespace

void HeadTracker::start() {
    cursor_.tracksHead = true;
    movedAt_ = {};
}

bool HeadTracker::lags() const {
    return cursor_.tracksHead &&
           (showsOlderBatch_ || cursor_.run().cursor() != cursor_.run().history().head().sequence);
}

/// While the loop is held, the batch that it is held with. While it runs, the newest, or else one with a preview.
BatchId HeadTracker::batchAtHead(const ProgramControl* withPreviews) const {
    constexpr std::size_t mostLookedAt = 256;
    const History& history = cursor_.run().history();
    const std::size_t count = history.deliveries().size();
    const bool isPaused = cursor_.run().newestState().paused;
    const BatchLife* newest = nullptr;
    for (std::size_t back = 1; back <= std::min(count, mostLookedAt); ++back) {
        const BatchLife& batch = history.delivery(count - back);
        if (batch.rank != cursor_.rank) continue;
        if (isPaused) return batch.consumed ? history.deliveries().back() : batch.start.batch;
        if (!newest) newest = &batch;
        const std::chrono::nanoseconds age{newest->delivered->timeNs - batch.delivered->timeNs};
        if (!withPreviews || age > mostPreviewAge) break;
        if (withPreviews->captured().has(batch.start.batch)) return batch.start.batch;
    }
    return newest ? newest->start.batch : count > 0 ? history.deliveries().back() : BatchId::None;
}

bool HeadTracker::keepUp(const ProgramControl* program) {
    constexpr std::chrono::milliseconds frameInterval{33};
    const auto now = std::chrono::steady_clock::now();
    const bool isStarting = movedAt_ == std::chrono::steady_clock::time_point();
    if (!isStarting && (!lags() || now < movedAt_ + frameInterval)) return false;
    movedAt_ = now;
    const std::size_t deliveries = cursor_.run().history().deliveries().size();
    if (std::exchange(deliveries_, deliveries) != deliveries) sawDeliveryAt_ = now;
    const BatchId batch = batchAtHead(now - sawDeliveryAt_ < mostPreviewAge ? program : nullptr);
    showsOlderBatch_ = batch != batchAtHead(nullptr);
    cursor_.moveToHead(batch);
    return true;
}

}  // namespace loaderscope::inline workbench
