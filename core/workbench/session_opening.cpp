#include "core/analysis/naming.h"
#include "core/formats/sharded_dataset.h"
#include "core/record/examples.h"
#include "core/report/merging.h"
#include "core/snapshot/importer.h"
#include "core/snapshot/opening.h"
#include "core/workbench/session.h"

namespace loaderscope {
namespace {

/// A run asked for an early batch starts from the first, so that the timeline has a past and stepping back is free.
constexpr std::uint64_t replayedBatches = 24;

std::atomic<std::uint64_t> runsStarted{0};

}  // namespace

Session::Session() : number_(++runsStarted) {}

Session::Run::Run(TraceReader trace, std::unique_ptr<LiveRun> liveRun, std::int64_t expectedStepNs)
    : number(++runsStarted), live(std::move(liveRun)), index(std::move(trace)), navigator(index, verdict, live.get()),
      timeline(expectedStepNs) {}

Result<std::unique_ptr<Session>> Session::open(const OpenRequest& request, const ImportProgress& progress) {
    std::unique_ptr<Session> session;
    // A folder is its traces only if it is no dataset.
    const bool isInParts = !request.morePaths.empty() ||
                           (!partsNamedBy(request.path).empty() && !DatasetShards::open(request.path, request.options));
    if (isInParts || looksLikeTrace(request.path) || (!request.options.format && looksLikeSnapshot(request.path))) {
        std::vector paths = request.morePaths;
        paths.insert(paths.begin(), request.path);
        LS_ASSIGN(TraceReader trace, openRun(paths, progress));
        session = fromTrace(std::move(trace), request.batch);
        if (!isInParts && looksLikeTrace(request.path)) {
            session->followed_.emplace(request.path);
            session->openingWarning_ = warningOfHiddenParts(request.path);
        }
    } else {
        session.reset(new Session);
        session->options_ = request.options;
        session->scratchLimitBytes_ = request.scratchLimitBytes;
        LS_ASSIGN(session->dataset_, openDataset(request.path, request.options));
        session->explorer_ = std::make_unique<DatasetExplorer>(session->dataset_);
        const std::uint64_t batch = request.batch.value_or(0);
        LS_TRY(session->startRun(request.settings, batch <= replayedBatches ? 0 : batch, batch));
    }
    std::error_code ignored;
    session->path_ = std::filesystem::absolute(request.path, ignored).lexically_normal();
    return session;
}

Result<std::unique_ptr<Session>> Session::openExample(const std::string& name, bool fixed,
                                                      const std::stop_token& stop) {
    LS_ASSIGN(const auto writer, TraceWriter::createScratch());
    LS_TRY(recordExample(name, fixed, *writer, stop));
    LS_ASSIGN(File file, writer->reopen());
    LS_ASSIGN(TraceReader trace, TraceReader::open(std::move(file)));
    return fromTrace(std::move(trace), std::nullopt);
}

std::unique_ptr<Session> Session::fromTrace(TraceReader trace, std::optional<std::uint64_t> batch) {
    std::unique_ptr<Session> session(new Session);
    session->run_ = std::make_unique<Run>(std::move(trace), nullptr, 0);
    session->readingTrace_ = true;
    session->requestedBatch_ = batch;
    return session;
}

Result<void> Session::startRun(const LoaderSettings& settings, std::uint64_t firstBatch, std::uint64_t shownBatch) {
    LS_ASSIGN(auto live, LiveRun::start(dataset_, options_, settings, firstBatch, scratchLimitBytes_));
    LS_ASSIGN(TraceReader trace, live->openTrace());
    auto run = std::make_unique<Run>(std::move(trace), std::move(live), std::int64_t{settings.stepMs} * 1'000'000);
    if (run_) {
        const Selection& selection = navigator().selection();
        if (selection.kind == Selection::Kind::Sample) run->slotToRestore = selection.slot;
        run->navigator.setBreakpoints(navigator().breakpoints());
    }
    run_ = std::move(run);
    if (settings != settings_) contents_ = std::make_shared<Contents>(dataset_, settings);
    settings_ = settings;
    navigator().goToBatch(shownBatch);
    return {};
}

void Session::arriveInTrace() {
    readingTrace_ = false;
    if (!dataset_) reopenDataset();
    if (arriveInGrowingTrace()) return;
    const Catalog& catalog = run_->index.catalog();
    const bool hasOnlyMemory = !catalog.measured(Evidence::Batches) && run_->verdict.findings.empty() &&
                               !run_->index.history().spaces().empty();
    if (!requestedBatch_ && (catalog.isSnapshot() || hasOnlyMemory)) {
        timeline().showAll();
        goToPeakOfMemory();
    } else {
        navigator().goToBatch(requestedBatch_.value_or(0));
    }
    // With no samples to look at, the fault is what the trace was opened for.
    if (!requestedBatch_ && !contents_ && !run_->verdict.findings.empty())
        navigator().select(Selection::ofFinding(keyOf(run_->verdict.findings.front())));
    arrivedAt_ = run_->index.cursor();
}

void Session::reopenDataset() {
    const std::optional<RunRecipe> recipe = recipeFromAttributes(run_->index.catalog().source.attributes);
    if (!recipe) {
        contentsAbsence_ = run_->index.catalog().isSnapshot()
                               ? "A memory snapshot holds no samples. The Memory workspace shows what it does hold."
                               : "A recorded program reads its own dataset. In Batches, choose a sample, and the "
                                 "inspector links to the file that it came from.";
        return;
    }
    settings_ = recipe->settings;
    const auto dataset = openDataset(recipe->datasetPath, recipe->openedWith);
    if (!dataset) {
        contentsAbsence_ = "Sample contents are not kept in a trace, and its dataset does not open. " +
                           dataset.error().message() + ".";
    } else if ((*dataset)->fingerprint() != recipe->fingerprint) {
        contentsAbsence_ = "Sample contents are not kept in a trace, and " + recipe->datasetPath.string() +
                           " has changed since this run.";
    } else {
        dataset_ = *dataset;
        explorer_ = std::make_unique<DatasetExplorer>(dataset_);
        contents_ = std::make_shared<Contents>(dataset_, recipe->settings);
    }
}

}  // namespace loaderscope
