#include "core/workbench/session.h"

#include "core/datasets/opening/sharded_dataset.h"
#include "core/output/output_guard.h"
#include "core/sources/merging/merging.h"
#include "core/sources/record/examples.h"
#include "core/sources/snapshot/opening.h"
#include "core/workbench/builders/builders.h"
#include "core/workbench/sources/followed_source.h"
#include "core/workbench/sources/loader_source.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline workbench {
namespace {

std::string deviceName(const Catalog& catalog) {
    const auto gpus =
        std::ranges::count_if(catalog.spaces, [](const auto& entry) { return entry.second.kind == SpaceKind::Gpu; });
    const bool isSimulated =
        std::ranges::any_of(catalog.spaces, [](const auto& entry) { return entry.second.simulated; });
    if (gpus > 1) return fmt::format("{} {}GPUs", gpus, isSimulated ? "simulated " : "");
    for (const auto& [id, space] : catalog.spaces) {
        if (space.kind == SpaceKind::Gpu)
            return space.capacityBytes ? space.name + ", " + formatBytes(*space.capacityBytes) : space.name;
    }
    return catalog.coverage.lossOf(Evidence::GpuMemory) ? "GPU not seen" : "No GPU used";
}

/// What the source has declared, less what it has wholly missed.
Evidence measuredEvidence(const Catalog& catalog) {
    Evidence measured = Evidence::None;
    for (std::uint32_t bit = 1; bit != 0; bit <<= 1U) {
        if (catalog.measured(Evidence{bit})) measured = measured | Evidence{bit};
    }
    return measured;
}

std::optional<Error> failureOf(const RunIndex& index) {
    if (index.damage()) return index.damage();
    if (const auto& failed = index.catalog().failure)
        return Error{.cause = "the run stopped: " + failed->message, .fix = failed->fix};
    return std::nullopt;
}

Result<std::unique_ptr<RunSource>> openSource(const OpenRequest& request, const ImportProgress& progress,
                                              bool playsOnceOpen) {
    if (request.options.python) return LoaderSource::open(request);
    // A folder is its traces only if it is no dataset.
    const bool isInParts = !request.morePaths.empty() ||
                           (!partsNamedBy(request.path).empty() && !DatasetShards::open(request.path, request.options));
    const bool isOneTrace = !isInParts && looksLikeTrace(request.path);
    if (!isInParts && !isOneTrace && (request.options.format || !looksLikeSnapshot(request.path)))
        return LoaderSource::open(request);
    std::vector paths = request.morePaths;
    paths.insert(paths.begin(), request.path);
    LS_ASSIGN(TraceReader trace, openRun(paths, progress));
    if (isOneTrace) return std::make_unique<FollowedSource>(request, std::move(trace), playsOnceOpen);
    return std::make_unique<StoredSource>(std::move(trace), request.batch);
}

}  // namespace

Session::Session(std::unique_ptr<RunSource> source, const std::filesystem::path& path)
    : source_(std::move(source)), number_(run().number) {
    std::error_code ignored;
    if (!path.empty()) path_ = std::filesystem::absolute(path, ignored).lexically_normal();
}

Result<std::unique_ptr<Session>> Session::open(const OpenRequest& request, const ImportProgress& progress) {
    LS_ASSIGN(auto source, openSource(request, progress, false));
    return std::make_unique<Session>(std::move(source), request.options.python ? "" : request.path);
}

Result<std::unique_ptr<Session>> Session::launch(const LaunchRequest& request, const std::stop_token& stop) {
    LS_ASSIGN(const std::filesystem::path trace, launchRecording(request, stop));
    LS_ASSIGN(auto source, openSource({.path = trace}, {}, !request.startsPaused));
    return std::make_unique<Session>(std::move(source), trace);
}

Result<std::unique_ptr<Session>> Session::openExample(const std::string& name, bool fixed,
                                                      const std::stop_token& stop) {
    LS_ASSIGN(const auto writer, TraceWriter::createScratch());
    LS_TRY(recordExample(name, fixed, *writer, stop));
    LS_ASSIGN(File file, writer->reopen());
    LS_ASSIGN(TraceReader trace, TraceReader::open(std::move(file)));
    return std::make_unique<Session>(std::make_unique<StoredSource>(std::move(trace), std::nullopt), "");
}

void Session::toggleFold(const std::string& fold) {
    if (openedFolds_.erase(fold) == 0) openedFolds_.insert(fold);
}

Result<void> Session::saveTrace(const std::filesystem::path& path) {
    if (const OpenDataset* open = source_->dataset()) LS_TRY(checkNotInDataset(path, *open->dataset));
    return source_->save(path);
}

Result<Session::ComparisonJob> Session::compareWith(const std::filesystem::path& earlier) const {
    LS_ASSIGN(TraceReader copy, source_->run().index.trace().reopen());
    return [trace = std::make_shared<TraceReader>(std::move(copy)), verdict = source_->run().verdict,
            canGoOn = source_->canGoOn(), path = path_, earlier]() -> Result<RunComparison> {
        LS_ASSIGN(const TraceReader other, openRun({earlier}));
        RunProfile ours = profileOfTrace(*trace, path);
        // A run that is still going has lost nothing.
        ours.report.verdict = verdict;
        if (canGoOn) ours.report.cutShort.reset();
        RunComparison comparison = compareRuns(profileOfTrace(other, earlier), ours);
        comparison.before = earlier.filename();
        comparison.after = "this run";
        return comparison;
    };
}

Session::Change Session::advance(bool isIdle) {
    using namespace std::chrono_literals;
    const Change read = source_->readMore();
    bool hasMoved = navigator().advance() || read == Change::Cursor;
    OpenDataset* open = source_->dataset();
    if (const std::optional<std::uint64_t> found = open ? open->explorer.takeFoundSample() : std::nullopt) {
        navigator().select(Selection::ofSample(*found));
        hasMoved = true;
    }
    // A move is shown first. These take short turns, so that the next one need not wait.
    const bool judges = !hasMoved && isJudging();
    if (judges) run().index.judgeMore(40ms);
    if (!hasMoved && isIdle && !source_->isOpening()) hasMoved = run().index.indexAroundCursor(10ms);

    run().timeline.update(run().index);
    showSpaceOfSelection();
    const bool jobsRan = std::exchange(jobsWereRunning_, tendJobs());
    const bool ranAhead = std::exchange(wasRunningAhead_, source_->isRunningAhead());
    if (hasMoved) return Change::Cursor;
    const bool hasChanged =
        read != Change::None || judges || jobsRan || jobsWereRunning_ || ranAhead != wasRunningAhead_;
    return hasChanged ? Change::Background : Change::None;
}

void Session::showSpaceOfSelection() {
    const NodeId selected = run().selection().node;
    const BlockState* block = run().index.state().block(selected);
    if (std::exchange(lastSelectedNode_, selected) != selected && block && run().shownSpace != SpaceId::None)
        run().shownSpace = block->allocation.space;
}

bool Session::tendJobs() {
    OpenDataset* open = source_->dataset();
    if (open) open->explorer.setShown(viewport_.workspace == Workspace::Data);
    const bool wantsWhatIf = viewport_.showsWhatIf() && !source_->isOpening() && !isJudging();
    if (wantsWhatIf) run().whatIf.update(run().index.gpuRequests(), run().shownSpace);
    return (open && open->explorer.busy()) || (wantsWhatIf && run().whatIf.busy());
}

bool Session::isJudging() const {
    return viewport_.needsRules() && source_->run().index.judgedFraction() < 1;
}

bool Session::isBusy() const {
    const RunIndex& index = source_->run().index;
    return !index.caughtUp() || isJudging() || index.lacksIndexAtCursor();
}

bool Session::active() const {
    const Navigator& moves = source_->run().navigator;
    return source_->isOpening() || source_->isRunningAhead() || source_->isGrowing() || isBusy() || moves.playing() ||
           moves.waiting() || moves.lagsBehindHead() || jobsWereRunning_;
}

std::optional<Progress> Session::progress() const {
    if (source_->isOpening()) return source_->progress();
    if (isJudging()) return Progress{"Reading every event for this view", source_->run().index.judgedFraction()};
    if (const OpenDataset* open = source_->dataset(); open && open->explorer.lookup())
        return Progress{"Looking for sample " + open->explorer.lookup()->text()};
    return source_->progress();
}

RunViewState Session::viewState() const {
    const OpenRun& run = source_->run();
    const RunIndex& index = run.index;
    const Catalog& catalog = index.catalog();
    const OpenDataset* open = source_->dataset();
    const BuilderInputs inputs{run, viewport_, open ? open->dataset.get() : nullptr, source_->isOpening(), isJudging()};
    const std::filesystem::path named = path_.has_filename() ? path_ : path_.parent_path();
    RunViewState viewState{.sessionNumber = number_,
                           .runNumber = run.number,
                           .title = catalog.source.title.empty() ? named.filename().string() : catalog.source.title,
                           .device = deviceName(catalog),
                           .settings = source_->settings(),
                           .evidence = measuredEvidence(catalog),
                           .failure = failureOf(index),
                           .runningAhead = source_->isRunningAhead(),
                           .fillingIn = index.lacksIndexAtCursor() || inputs.isJudging,
                           .workspace = viewport_.workspace,
                           .selection = run.selection(),
                           .transport = buildTransport(run, source_->isGrowing() || source_->canGoOn()),
                           .timeline =
                               queryTimeline(index, run.verdict, run.timeline.range(), viewport_.timelineColumns,
                                             run.batch() ? run.batch()->record.rank : 0),
                           .inspection = buildInspection(inputs),
                           .verdict = run.verdict,
                           .notices = catalog.noticesAndGaps(),
                           .whyNoLoader = catalog.whyNoLoader(),
                           .hasOwners = index.hasOwners(),
                           .hasCensus = !index.history().censuses().empty(),
                           .isOfPython = index.catalog().hasPythonStacks};
    if (viewport_.workspace == Workspace::Batches) viewState.batches = buildBatchesView(inputs);
    const std::optional<LineTimes>& lines = viewState.batches.lines;
    viewState.program = buildProgramView(inputs, path_, lines ? lines->place : std::nullopt, viewState.inspection);
    if (run.batch()) viewState.batch = *run.batch();
    if (open) viewState.dataset = open->explorer.view();
    if (open) {
        viewState.dataset.contents = open->contents;
        viewState.dataset.openedWith = open->options;
    }
    viewState.batches.page = viewport_.batchPage;
    source_->describe(viewState);
    switch (viewport_.workspace) {
    case Workspace::Data:
    case Workspace::Batches: break;
    case Workspace::Memory: viewState.memory = buildMemoryView(inputs); break;
    case Workspace::Ownership: viewState.ownership = buildOwnershipView(run, openedFolds_); break;
    }
    return viewState;
}

}  // namespace loaderscope::inline workbench
