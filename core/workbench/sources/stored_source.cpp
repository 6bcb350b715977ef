#include "core/workbench/sources/stored_source.h"

#include "core/engine/loader/run_recipe.h"
#include "core/sources/record/control/pause_control.h"
#include "core/views/naming.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline workbench {

StoredSource::StoredSource(TraceReader trace, std::optional<std::uint64_t> requestedBatch)
    : requestedBatch_(requestedBatch) {
    run_ = std::make_unique<OpenRun>(std::move(trace), *this);
}

void StoredSource::startOver(std::unique_ptr<OpenRun> run) {
    run_ = std::move(run);
    lastPreview_ = {};
    lastStages_ = {};
    requestedBatch_.reset();
    isOpening_ = true;
}

RunSource::Change StoredSource::readMore() {
    const bool hasGrown = readEvents();
    return finishOpening() ? Change::Cursor : hasGrown ? Change::Background : Change::None;
}

bool StoredSource::readEvents() {
    return run_->catchUp(std::chrono::milliseconds(isOpening_ ? 100 : 20));
}

bool StoredSource::finishOpening() {
    if (!isOpening_ || !run_->index.caughtUp()) return false;
    isOpening_ = false;
    if (!dataset_) reopenDataset();
    goToStart();
    return true;
}

void StoredSource::goToStart() {
    const Catalog& catalog = run_->index.catalog();
    const bool hasOnlyMemory = !catalog.measured(Evidence::Batches) && run_->verdict.findings.empty() &&
                               !run_->index.history().spaces().empty();
    if (!requestedBatch_ && (catalog.isSnapshot() || hasOnlyMemory)) {
        run_->timeline.showAll();
        goToPeakOfMemory();
    } else {
        run_->navigator.goToBatch(requestedBatch_.value_or(0));
    }
    // With no samples to look at, the fault is what the trace was opened for.
    if (!requestedBatch_ && !dataset_ && !run_->verdict.findings.empty())
        run_->navigator.select(Selection::ofFinding(keyOf(run_->verdict.findings.front())));
}

void StoredSource::goToPeakOfMemory() {
    const History& history = run_->index.history();
    run_->index.moveToTime(0);
    Sequence peak = run_->index.cursor();
    const Sequence start = peak;
    std::int64_t peakBytes = 0;
    for (const auto& [id, space] : history.spaces()) {
        const std::int64_t mostBytes = space.allocatedBytes.maxIn(0, space.changes.size());
        if (mostBytes <= peakBytes) continue;
        peakBytes = mostBytes;
        peak = std::max(start, space.changes[space.allocatedBytes.findAtLeast(0, mostBytes)].sequence);
    }
    run_->navigator.seekEvent(peak);
}

void StoredSource::reopenDataset() {
    const std::optional<RunRecipe> recipe = recipeFromAttributes(run_->index.catalog().source.attributes);
    if (!recipe) {
        whyNoDataset_ = run_->index.catalog().isSnapshot()
                            ? "A memory snapshot holds no samples. The Memory workspace shows what it does hold."
                            : "A recorded program reads its own dataset. In Batches, choose a sample, and the "
                              "inspector links to the file that it came from.";
        return;
    }
    settings_ = recipe->settings;
    if (recipe->wasOfPython) {
        whyNoDataset_ = "Sample contents are not kept in a trace, and this run's dataset is Python code, which only "
                        "--dataset runs: " +
                        recipe->datasetPath.string() + ".";
        return;
    }
    const auto dataset = openDataset(recipe->datasetPath, recipe->openedWith);
    if (!dataset) {
        whyNoDataset_ = "Sample contents are not kept in a trace, and its dataset does not open. " +
                        dataset.error().message() + ".";
    } else if ((*dataset)->fingerprint() != recipe->fingerprint) {
        whyNoDataset_ = "Sample contents are not kept in a trace, and " + recipe->datasetPath.string() +
                        " has changed since this run.";
    } else {
        dataset_ = std::make_unique<OpenDataset>(*dataset, recipe->openedWith, recipe->settings,
                                                 Tokenizer::loadBeside(recipe->datasetPath).value_or(nullptr));
    }
}

Result<void> StoredSource::save(const std::filesystem::path& path) {
    run_->catchUp();
    const TraceReader& trace = run_->index.trace();
    LS_TRY(trace.saveCopy(path));
    if (trace.complete()) return {};
    // With the copy's end mark, a cut trace would pass for a whole one.
    std::error_code failure;
    std::filesystem::resize_file(path, trace.readableBytes(), failure);
    return failure ? Result<void>(fail(systemError("write it", path, failure.value()))) : Result<void>();
}

std::optional<Progress> StoredSource::progress() const {
    if (!isOpening_) return std::nullopt;
    const RunIndex& index = run_->index;
    const std::uint64_t total = std::max<std::uint64_t>(index.trace().eventCount(), 1);
    return Progress{"Reading the trace", static_cast<double>(index.eventCount()) / static_cast<double>(total)};
}

std::string StoredSource::subtitle(const ProgramStatus& status) const {
    const Catalog& catalog = run_->index.catalog();
    if (const std::string_view merged = catalog.attribute(mergedTracesAttribute); !merged.empty()) {
        const auto ranks = catalog.missingRanks();
        return fmt::format("{} traces{}", merged, ranks.empty() ? "" : ", without " + formatNumbered("rank", ranks));
    }
    if (!catalog.attribute("example").empty()) return "example";
    if (catalog.isSnapshot()) return catalog.hasClock() ? "snapshot" : "snapshot without times";
    return status.isLive() ? "live" : run_->index.trace().complete() ? "saved trace" : "unfinished trace";
}

void StoredSource::describe(RunViewState& viewState) const {
    viewState.subtitle = subtitle(viewState.status);
    if (run_->index.catalog().attribute(contentsAttribute) == "kept") viewState.subtitle += ", with sample contents";
    viewState.dataset.absence = whyNoDataset_;
    if (!dataset_ && run_->batch() && viewState.workspace == Workspace::Batches) describeValues(viewState);
    if (!dataset_ && run_->batch() && viewState.batches.page == BatchPage::Stages) describeStages(viewState);
}

void StoredSource::describeStages(RunViewState& viewState) const {
    const BatchDetail& batch = *run_->batch();
    const std::uint32_t slot = viewState.shownSlot();
    auto& [id, stages] = lastStages_;
    if (id != batch.record.start.batch || stages->slot != slot || !stages->hasPictures) {
        const Bytes kept = valuesOf(batch, ValuesOf::Stages).value_or(Bytes());
        lastStages_ = {batch.record.start.batch,
                       std::make_shared<const StagePictures>(StagePictures::of(batch, slot, kept))};
    }
    viewState.stages = stages;
}

std::optional<Bytes> StoredSource::valuesOf(const BatchDetail& batch, ValuesOf part) const {
    const auto& stored = part == ValuesOf::Stages ? batch.keptStages : batch.keptValues;
    const ByteSpan kept = stored ? asBytes(*stored) : ByteSpan();
    return kept.empty() ? std::nullopt : std::optional(Bytes(kept.begin(), kept.end()));
}

void StoredSource::describeValues(RunViewState& viewState) const {
    const BatchDetail& batch = *run_->batch();
    auto& [id, preview] = lastPreview_;
    if (id != batch.record.start.batch) lastPreview_ = {batch.record.start.batch, nullptr};
    if (std::optional<Bytes> bytes = preview ? std::nullopt : valuesOf(batch, ValuesOf::Batch)) {
        if (Result<std::unique_ptr<BatchValues>> values = BatchValues::read(std::move(*bytes), batch.slots.size()))
            preview = std::make_shared<const BatchPreview>(std::move(*values), batch);
        else
            viewState.valuesAbsence = asSentence(values.error().cause);
    }
    viewState.values = preview;
    if (viewState.values || !viewState.valuesAbsence.empty()) return;
    viewState.valuesAbsence =
        viewState.status.isControlled
            ? "This batch's values were not copied. Pause, and each batch that you step to is."
            : "This trace holds no values. To see them, run the program with `loaderscope debug`, or "
              "record it with --keep-contents.";
}

}  // namespace loaderscope::inline workbench
