#include "core/workbench/sources/loader_source.h"

#include "core/views/naming.h"

#include <algorithm>

namespace loaderscope::inline workbench {

Result<std::unique_ptr<LoaderSource>> LoaderSource::open(const OpenRequest& request) {
    // A run asked for an early batch starts from the first, so that the timeline has a past and stepping back is free.
    constexpr std::uint64_t replayedBatches = 24;
    auto source = std::make_unique<LoaderSource>(request.scratchLimitBytes);
    LS_ASSIGN(std::shared_ptr<const Dataset> dataset, openDataset(request.path, request.options));
    // A tokenizer that nobody has asked for does not keep the dataset from opening.
    const Result<Tokenizer::Pointer> tokenizer =
        request.tokenizer.empty() ? Tokenizer::loadBeside(request.path) : Tokenizer::load(request.tokenizer);
    if (!tokenizer && !request.tokenizer.empty()) return fail(tokenizer.error());
    if (!tokenizer) source->tokenizerFault_ = "Tokens are not decoded. " + asSentence(tokenizer.error().message());
    source->dataset_ = std::make_unique<OpenDataset>(std::move(dataset), request.options, request.settings,
                                                     tokenizer.value_or(nullptr));
    const std::uint64_t batch = request.batch.value_or(0);
    LS_TRY(source->startRun(request.settings, batch <= replayedBatches ? 0 : batch, batch));
    return source;
}

Result<void> LoaderSource::startRun(const LoaderSettings& settings, std::uint64_t firstBatch,
                                    std::uint64_t shownBatch) {
    LS_ASSIGN(auto live,
              LiveRun::start(dataset_->dataset, dataset_->options, settings, firstBatch, scratchLimitBytes_));
    LS_ASSIGN(TraceReader trace, live->openTrace());
    auto next = std::make_unique<OpenRun>(std::move(trace), *this, std::int64_t{settings.stepMs} * 1'000'000);
    const Selection selection = run_ ? run_->selection() : Selection();
    const Breakpoints breakpoints = run_ ? run_->navigator.breakpoints() : Breakpoints();
    run_ = std::move(next);
    live_ = std::move(live);
    writeFailure_.reset();
    if (settings_ && settings != settings_)
        dataset_->contents = std::make_shared<Contents>(dataset_->dataset, settings, dataset_->contents->tokenizer());
    settings_ = settings;
    run_->navigator.setBreakpoints(breakpoints);
    run_->navigator.goToBatch(shownBatch, selection.kind == Selection::Kind::Sample ? selection.slot : std::nullopt);
    return {};
}

Result<void> LoaderSource::step(StepUnit unit, Direction direction) {
    const BatchDetail* batch = run_->batch();
    const bool hasEarlierOnes = batch && batch->record.start.number > 0 && run_->navigator.cursor().position() <= 1;
    if ((unit == StepUnit::Batch || unit == StepUnit::Update) && direction == Direction::Back && hasEarlierOnes)
        return goToBatch(batch->record.start.number - 1);
    return RunSource::step(unit, direction);
}

Result<void> LoaderSource::goToBatch(std::uint64_t number) {
    // A batch further than this beyond the head is reached sooner by a new run than by sitting through the steps.
    constexpr std::uint64_t batchesWorthWaitingFor = 8;
    const History& history = run_->index.history();
    const std::uint64_t first = history.deliveries().empty() ? live_->firstBatch() : history.delivery(0).start.number;
    const std::uint64_t next = first + history.deliveries().size();
    const bool isFarAhead = live_->whyStopped()
                                ? number >= next
                                : number > next + batchesWorthWaitingFor && !run_->index.trace().complete();
    return number < first || isFarAhead ? startRun(*settings_, number, number) : RunSource::goToBatch(number);
}

Result<void> LoaderSource::changeSettings(const LoaderSettings& settings) {
    if (settings == settings_) return {};
    const std::uint64_t number = run_->batch() ? run_->batch()->record.start.number : live_->firstBatch();
    return startRun(settings, number, number);
}

Result<void> LoaderSource::save(const std::filesystem::path& path) {
    LS_TRY(live_->publish());
    run_->catchUp();
    return run_->index.trace().saveCopy(path);
}

RunSource::Change LoaderSource::readMore() {
    if (const Result<void> published = live_->publish(); !published) writeFailure_ = published.error();
    return run_->catchUp(std::chrono::milliseconds(20)) ? Change::Background : Change::None;
}

bool LoaderSource::isRunningAhead() const {
    const RunIndex& index = run_->index;
    if (!index.caughtUp()) return true;
    if (!canGoOn() || writeFailure_) return false;
    const auto isLoading = [](const auto& entry) { return entry.second.phase == BatchPhase::Loading; };
    return index.history().deliveries().size() < live_->allowedBatches() || !index.newestState().paused ||
           std::ranges::any_of(index.newestState().batches, isLoading);
}

std::optional<Progress> LoaderSource::progress() const {
    if (!run_->navigator.waiting() || writeFailure_) return std::nullopt;
    const IndexProgress indexed = dataset_->dataset->progress();
    return indexed.complete ? Progress{"Loading the batch"} : Progress{"Indexing the dataset", indexed.fraction};
}

void LoaderSource::describe(RunViewState& viewState) const {
    viewState.live = true;
    if (!tokenizerFault_.empty()) viewState.notices.push_back(tokenizerFault_);
    viewState.subtitle = dataset_->dataset->info().summary;
    if (writeFailure_ || !viewState.failure) viewState.failure = writeFailure_ ? writeFailure_ : live_->whyStopped();
}

}  // namespace loaderscope::inline workbench
