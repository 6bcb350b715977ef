#include "core/workbench/sources/followed_source.h"

#include "core/sources/merging/merging.h"

namespace loaderscope::inline workbench {

FollowedSource::FollowedSource(const OpenRequest& request, TraceReader trace, bool playsOnceOpen)
    : StoredSource(std::move(trace), request.batch), path_(std::filesystem::absolute(request.path)),
      openingWarning_(warningOfHiddenParts(request.path)), followed_(std::make_unique<FollowedTrace>(request.path)),
      playsOnceOpen_(playsOnceOpen) {}

void FollowedSource::endProgram() {
    if (followed_->status().isControlled) followed_->program()->end();
}

RunSource::Change FollowedSource::readMore() {
    const bool hasGrown = readEvents();
    const bool hasProgramChanged = lookAtProgram();
    return finishOpening() ? Change::Cursor : hasGrown || hasProgramChanged ? Change::Background : Change::None;
}

bool FollowedSource::lookAtProgram() {
    if (!isOpening() && followed_->wasReplaced(run_->index)) readReplacedTrace();
    const bool wasControlled = followed_->status().isControlled;
    const bool wasGrowing = isGrowing();
    const bool hasChanged = followed_->look(run_->index);
    if (isOpening()) return hasChanged;
    if (followed_->status().isControlled && !wasControlled) run_->navigator.noteNewProgram();
    if (isGrowing() && !wasGrowing && openedAt_ == run_->index.cursor()) run_->navigator.trackHead();
    return hasChanged;
}

void FollowedSource::readReplacedTrace() {
    Result<TraceReader> trace = TraceReader::open(path_);
    if (!trace || trace->eventCount() == 0) return;
    auto next = std::make_unique<OpenRun>(std::move(*trace), *this);
    next->index.catchUp(std::chrono::milliseconds(1));
    const auto tokenOf = [](const OpenRun& one) { return one.index.catalog().attribute(controlTokenAttribute); };
    if (tokenOf(*next) != tokenOf(*run_)) followed_ = std::make_unique<FollowedTrace>(path_);
    const Breakpoints breakpoints = run_->navigator.breakpoints();
    const std::optional<std::uint32_t> loader = run_->navigator.cursor().followedLoader;
    startOver(std::move(next));
    run_->navigator.setBreakpoints(breakpoints);
    run_->navigator.followLoader(loader);
}

void FollowedSource::goToStart() {
    run_->navigator.noteNewProgram();
    if (requestedBatch_ || !isGrowing()) {
        StoredSource::goToStart();
        openedAt_ = run_->index.cursor();
        return;
    }
    run_->navigator.trackHead();
    if (std::exchange(playsOnceOpen_, false)) run_->navigator.setPlaying(true);
}

std::optional<Bytes> FollowedSource::valuesOf(const BatchDetail& batch, ValuesOf part) const {
    const ProgramControl* running = followed_->program();
    std::optional<Bytes> copied = running ? running->captured().read(batch.record.start.batch, part) : std::nullopt;
    return copied ? std::move(copied) : StoredSource::valuesOf(batch, part);
}

void FollowedSource::describe(RunViewState& viewState) const {
    viewState.status = followed_->status();
    StoredSource::describe(viewState);
    if (!viewState.failure) viewState.failure = openingWarning_;
}

}  // namespace loaderscope::inline workbench
