#include "core/workbench/session.h"

#include "core/report/merging.h"
#include "core/report/output_guard.h"

namespace loaderscope {
namespace {

using namespace std::chrono_literals;

/// A batch further than this beyond the head is reached sooner by a new run than by sitting through the steps.
constexpr std::uint64_t batchesWorthWaitingFor = 8;

}  // namespace

Result<void> Session::step(StepUnit unit, Direction direction) {
    const BatchDetail* batch = navigator().batch();
    const bool beforeRun = run_->live && batch && batch->record.start.number > 0 && navigator().position() <= 1;
    if (unit == StepUnit::Batch && direction == Direction::Back && beforeRun)
        return goToBatch(batch->record.start.number - 1);
    navigator().step(unit, direction);
    return {};
}

Result<void> Session::goToBatch(std::uint64_t number) {
    if (run_->live) {
        const History& history = run_->index.history();
        const std::uint64_t first =
            history.deliveries().empty() ? run_->live->firstBatch() : history.delivery(0).start.number;
        const std::uint64_t next = first + history.deliveries().size();
        const bool farAhead = run_->live->whyStopped()
                                  ? number >= next
                                  : number > next + batchesWorthWaitingFor && !run_->index.trace().complete();
        if (number < first || farAhead) return startRun(*settings_, number, number);
    }
    navigator().goToBatch(number);
    return {};
}

Result<void> Session::changeSettings(const LoaderSettings& settings) {
    if (!run_->live || settings == settings_) return {};
    const std::uint64_t number =
        navigator().batch() ? navigator().batch()->record.start.number : run_->live->firstBatch();
    return startRun(settings, number, number);
}

void Session::toggleFold(const std::string& fold) {
    if (openedFolds_.erase(fold) == 0) openedFolds_.insert(fold);
}

Result<void> Session::saveTrace(const std::filesystem::path& path) {
    if (dataset_) LS_TRY(checkNotInDataset(path, *dataset_));
    if (run_->live) LS_TRY(run_->live->publish());
    run_->index.catchUp();
    run_->verdict = run_->index.verdict();
    const TraceReader& trace = run_->index.trace();
    LS_TRY(trace.saveCopy(path));
    if (run_->live || trace.complete()) return {};
    // Only the built-in loader's run ends where it is saved. With an end mark, a cut trace would pass for a whole one.
    std::error_code failure;
    std::filesystem::resize_file(path, trace.readableBytes(), failure);
    return failure ? Result<void>(fail(systemError("write it", path, failure.value()))) : Result<void>();
}

Result<RunComparison> Session::compareWith(const std::filesystem::path& earlier) {
    LS_ASSIGN(const TraceReader other, openRun({earlier}));
    RunProfile ours = profileOfTrace(run_->index.trace(), path_);
    // A run that is still going has lost nothing.
    ours.report.verdict = run_->verdict;
    if (run_->live) ours.report.cutShort.reset();
    RunComparison comparison = compareRuns(profileOfTrace(other, earlier), ours);
    comparison.before = earlier.filename();
    comparison.after = "this run";
    return comparison;
}

Session::Change Session::advance(bool isIdle) {
    if (run_->live) {
        if (const Result<void> published = run_->live->publish(); !published) run_->writeFailure = published.error();
    }
    const bool grew = run_->index.catchUp(readingTrace_ ? 100ms : 20ms);
    if (grew) run_->verdict = run_->index.verdict();
    const bool programChanged = followTrace();
    const bool arrived = readingTrace_ && run_->index.caughtUp();
    if (arrived) arriveInTrace();
    const bool moved = navigator().advance();
    if (const BatchDetail* batch = navigator().batch(); batch && run_->slotToRestore) {
        navigator().select(
            Selection::ofSlot(batch->record.start.batch, *std::exchange(run_->slotToRestore, std::nullopt)));
    }
    const std::optional<std::uint64_t> found = explorer_ ? explorer_->takeFoundSample() : std::nullopt;
    if (found) navigator().select(Selection::ofSample(*found));
    const bool jobsRan = std::exchange(jobsWereRunning_, (explorer_ && explorer_->busy()) || run_->whatIf.busy());
    const bool ranAhead = std::exchange(wasRunningAhead_, runningAhead());
    if (moved || arrived || found) return Change::Cursor;
    // A move is shown first. These take short turns, so that the next one need not wait.
    const bool judges = isJudging();
    if (judges) run_->index.judgeMore(40ms);
    if (isIdle && !readingTrace_ && run_->index.fillDetail(10ms)) return Change::Cursor;
    return grew || judges || programChanged || jobsRan || jobsWereRunning_ || ranAhead != wasRunningAhead_
               ? Change::Background
               : Change::None;
}

bool Session::runningAhead() const {
    const RunIndex& index = run_->index;
    if (!index.caughtUp()) return true;
    if (!run_->live || index.trace().complete() || index.damage() || run_->writeFailure) return false;
    return index.history().deliveries().size() < run_->live->allowedBatches() || !index.newestState().paused ||
           std::ranges::any_of(
               index.newestState().batches,
               [](const auto& entry) { return entry.second.phase == BatchPhase::Loading; });
}

bool Session::active() const {
    return readingTrace_ || runningAhead() || isBusy() || run_->navigator.playing() || run_->navigator.waiting() ||
           jobsWereRunning_ || run_->navigator.lagsBehindHead() || (followed_ && followed_->isGrowing());
}

bool Session::isBusy() const {
    return !run_->index.caughtUp() || isJudging() || run_->index.lacksDetailAtCursor();
}

std::optional<Progress> Session::progress() const {
    const RunIndex& index = run_->index;
    if (readingTrace_)
        return Progress{"Reading the trace",
                        static_cast<double>(index.eventCount()) /
                            static_cast<double>(std::max<std::uint64_t>(index.trace().eventCount(), 1))};
    if (isJudging()) return Progress{"Reading every event for this view", index.judgedFraction()};
    if (explorer_ && explorer_->lookup()) return Progress{"Looking for sample " + explorer_->lookup()->text()};
    if (!run_->navigator.waiting() || run_->writeFailure || followed_) return std::nullopt;
    if (const IndexProgress indexed = dataset_ ? dataset_->progress() : IndexProgress{.complete = true};
        !indexed.complete) {
        return Progress{"Indexing the dataset", indexed.fraction};
    }
    return Progress{"Loading the batch"};
}

}  // namespace loaderscope
