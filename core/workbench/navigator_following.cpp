#include "core/workbench/navigator.h"
#include "core/workbench/program_control.h"

#include <fmt/format.h>

namespace loaderscope {
namespace {

/// A quick loop has previews of only some batches. One of them may stand in for the newest batch for this long.
constexpr std::chrono::milliseconds mostPreviewAge{80};

}  // namespace

bool Navigator::controlsProgram() const {
    return program_ && program_->isAttached();
}

bool Navigator::playing() const {
    if (controlsProgram()) return !program_->isHolding() || (steppedAt_ && followedLoader_);
    return playing_ || (isGrowing_ && tracksHead_);
}

void Navigator::setProgram(ProgramControl* program) {
    program_ = program;
    watchedUpTo_ = run_.history().head().sequence;
    setBreakpoints(breakpoints_);
}

void Navigator::setBreakpoints(const Breakpoints& breakpoints) {
    breakpoints_ = breakpoints;
    if (!controlsProgram()) return;
    program_->setBreakpoints(breakpoints.onBatch, breakpoints.onSample);
    noteFindingsSoFar();
    markLoadedSample();
}

void Navigator::followLoader(std::optional<std::uint32_t> loader) {
    followedLoader_ = loader;
    if (controlsProgram() && !program_->isHolding()) program_->play(loader);
}

void Navigator::trackHead() {
    playing_ = false;
    giveUpMoves();
    tracksHead_ = true;
    lastPlayedAt_ = {};
}

void Navigator::letProgramStep() {
    if (!controlsProgram() || steppedAt_) return;
    steppedAt_ = run_.history().deliveries().size();
    program_->step(followedLoader_);
}

/// While the loop is held, the batch that it is held with. While it runs, the newest, or else one with a preview.
BatchId Navigator::batchAtHead(bool prefersPreview) const {
    constexpr std::size_t mostLookedAt = 256;
    const History& history = run_.history();
    const std::size_t count = history.deliveries().size();
    const bool isPaused = run_.newestState().paused;
    const BatchLife* newest = nullptr;
    for (std::size_t back = 1; back <= std::min(count, mostLookedAt); ++back) {
        const BatchLife& batch = history.delivery(count - back);
        if (batch.rank != rank_) continue;
        if (isPaused) return batch.consumed ? history.deliveries().back() : batch.start.batch;
        if (!newest) newest = &batch;
        const std::chrono::nanoseconds age{newest->delivered->timeNs - batch.delivered->timeNs};
        if (!program_ || !prefersPreview || age > mostPreviewAge) break;
        if (program_->captured().has(batch.start.batch)) return batch.start.batch;
    }
    return newest ? newest->start.batch : count > 0 ? history.deliveries().back() : BatchId::None;
}

bool Navigator::keepUpWithHead() {
    constexpr std::chrono::milliseconds frameInterval{33};
    const auto now = std::chrono::steady_clock::now();
    const bool isArriving = lastPlayedAt_ == std::chrono::steady_clock::time_point();
    if (!isArriving && (!lagsBehindHead() || now < lastPlayedAt_ + frameInterval)) return false;
    lastPlayedAt_ = now;
    run_.moveTo(run_.history().head().sequence);
    const std::size_t deliveries = run_.history().deliveries().size();
    if (std::exchange(deliveriesAtHead_, deliveries) != deliveries) sawDeliveryAt_ = now;
    const BatchId batch = batchAtHead(now - sawDeliveryAt_ < mostPreviewAge);
    showsStandIn_ = batch != batchAtHead(false);
    if (batch != BatchId::None) showBatch(batch);
    carrySelection();
    return true;
}

void Navigator::markLoadedSample() {
    const History& history = run_.history();
    const BatchLife* batch =
        breakpoints_.onSample ? history.batch(run_.detail().lastBatchWith(*breakpoints_.onSample)) : nullptr;
    if (batch && !batch->delivered && !batch->consumed) program_->stopAt(batch->start);
}

bool Navigator::watchProgram() {
    if (!controlsProgram()) return false;
    markLoadedSample();
    const Sequence after = std::exchange(watchedUpTo_, run_.history().head().sequence);
    if (!program_->isHolding() && stopAtBreakpoint(after, watchedUpTo_)) {
        program_->pause();
        notice_ += " The program is held at its next batch.";
        return true;
    }
    const std::optional<ProgramControl::Stop> stop = program_->stop();
    const BatchLife* batch = stop ? run_.history().batch(stop->batch) : nullptr;
    if (!batch || !batch->delivered || !run_.newestState().paused) return false;
    program_->forgetStop();
    trackHead();
    if (stop->cause == LS_STOP_AT_SAMPLE) rank_ = batch->rank;
    keepUpWithHead();
    if (stop->cause == LS_STOP_AT_BATCH) notice_ = fmt::format("Stopped at batch {}.", batch->start.number);
    if (stop->cause == LS_STOP_AT_SAMPLE && breakpoints_.onSample) {
        select(Selection::ofSample(*breakpoints_.onSample));
        notice_ = fmt::format("Stopped at sample {}.", *breakpoints_.onSample);
    }
    return true;
}

}  // namespace loaderscope
