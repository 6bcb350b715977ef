#include "core/analysis/naming.h"
#include "core/events/event.h"
#include "core/workbench/session.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope {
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
    return "No GPU used";
}

std::optional<Error> failureOf(const RunIndex& index) {
    if (index.damage()) return index.damage();
    if (const auto& failed = index.catalog().failure)
        return Error{.cause = "the run stopped: " + failed->message, .fix = failed->fix};
    return std::nullopt;
}

void addNodesOf(const BatchDetail& batch, std::optional<std::uint32_t> slot, std::set<NodeId>& nodes) {
    for (const FieldDetail& field : batch.fields) {
        nodes.insert(field.tensor.object);
        for (std::size_t index = 0; index < field.tensor.samples.size(); ++index) {
            if (!slot || *slot == index) nodes.insert(field.tensor.samples[index].block);
        }
    }
}

}  // namespace

RunFrame Session::frame(const Viewport& viewport) {
    const RunIndex& index = run_->index;
    const TimeRange range = run_->timeline.update(index);
    RunFrame frame{.sessionNumber = number_,
                   .runNumber = run_->number,
                   .device = deviceName(index.catalog()),
                   .settings = settings_,
                   .live = run_->live != nullptr,
                   .evidence = index.catalog().source.evidence,
                   .failure = run_->writeFailure ? run_->writeFailure : failureOf(index),
                   .runningAhead = runningAhead(),
                   .fillingIn = index.lacksDetailAtCursor(),
                   .workspace = viewport.workspace,
                   .selection = navigator().selection(),
                   .transport = transportView(),
                   .timeline = queryTimeline(index, run_->verdict, range, viewport.timelineColumns,
                                             navigator().batch() ? navigator().batch()->record.rank : 0),
                   .inspection = inspectSelection(viewport),
                   .verdict = run_->verdict,
                   .notices = index.catalog().noticesAndGaps(),
                   .whyNoLoader = index.catalog().whyNoLoader(),
                   .dataset = {.contents = contents_, .absence = contentsAbsence_}};
    if (!frame.failure) frame.failure = run_->live ? run_->live->whyStopped() : openingWarning_;
    if (followed_) frame.status = followed_->status();
    describeSource(frame);
    describeValues(frame);
    if (const BatchDetail* batch = navigator().batch()) {
        frame.batch = *batch;
        for (const std::uint64_t number : {batch->record.start.number + 1, batch->record.start.number - 1}) {
            const BatchLife* adjacent = index.history().batchNumbered(number);
            if (adjacent && adjacent->ready && viewport.workspace == Workspace::Batches)
                frame.adjacentBatches.push_back(queryBatch(index, adjacent->start.batch).value());
        }
        frame.queue = queryQueueDepth(index, batch->record.start.loader);
    }
    if (explorer_) {
        explorer_->describe(frame.dataset, viewport.workspace == Workspace::Data);
        // Showing the workspace may have started its scan.
        jobsWereRunning_ = jobsWereRunning_ || frame.dataset.scanning;
    }
    frame.batchPage = viewport.batchPage;
    const bool showsLedger = viewport.workspace == Workspace::Batches && viewport.batchPage == BatchPage::Ledger;
    needsEveryEvent_ =
        showsLedger || (viewport.workspace == Workspace::Memory && viewport.memoryPage == MemoryPage::WhatIf);
    if (showsLedger && !readingTrace_ && !isJudging()) frame.ledger = ledgerChart();
    frame.fillingIn = frame.fillingIn || isJudging();
    if (viewport.workspace == Workspace::Memory) frame.memory = memoryView(viewport, range);
    jobsWereRunning_ = jobsWereRunning_ || (frame.memory && frame.memory->whatIf.busy);
    if (viewport.workspace == Workspace::Ownership) frame.ownership = ownershipView();
    return frame;
}

void Session::describeSource(RunFrame& frame) {
    const RunIndex& index = run_->index;
    const Catalog& catalog = index.catalog();
    ProgramView& program = frame.program;
    program = {.example = std::string(catalog.attribute("example")),
               .fixed = catalog.attribute("fixed") == "true",
               .summary = std::string(catalog.attribute("summary")),
               .sourcePath = std::string(catalog.attribute("main-source"))};
    frame.title = catalog.source.title.empty()
                      ? (path_.has_filename() ? path_ : path_.parent_path()).filename().string()
                      : catalog.source.title;
    if (run_->live)
        frame.subtitle = dataset_->info().summary;
    else if (!program.example.empty())
        frame.subtitle = "example";
    else if (catalog.isSnapshot())
        frame.subtitle = catalog.hasClock() ? "snapshot" : "snapshot without times";
    else
        frame.subtitle = frame.status.isLive() ? "live" : index.trace().complete() ? "saved trace" : "unfinished trace";
    const std::string_view merged = catalog.attribute(mergedTracesAttribute);
    if (!merged.empty()) frame.subtitle = fmt::format("{} traces", merged);
    if (const auto ranks = catalog.missingRanks(); !ranks.empty() && !merged.empty())
        frame.subtitle += ", without " + formatNumbered("rank", ranks);
    if (catalog.attribute(contentsAttribute) == "kept") frame.subtitle += ", with sample contents";
    showCode(frame);
}

const Finding* Session::selectedFinding() const {
    const auto finding = std::ranges::find(run_->verdict.findings, run_->navigator.selection().finding, keyOf);
    return finding == run_->verdict.findings.end() ? nullptr : &*finding;
}

LedgerChart Session::ledgerChart() {
    const BatchDetail* batch = navigator().batch();
    const Finding* finding = selectedFinding();
    return run_->ledger.query(run_->index, run_->verdict, batch ? batch->record.start.batch : BatchId::None,
                              finding ? finding->loader : LoaderId::None);
}

TransportView Session::transportView() const {
    const RunIndex& index = run_->index;
    const Navigator& navigator = run_->navigator;
    const BatchDetail* batch = navigator.batch();
    TransportView view{.playing = navigator.playing(),
                       .canGoBack = index.cursor() > 0,
                       .canGoForward = index.cursor() + 1 < index.eventCount() ||
                                       (run_->live && !index.trace().complete()) ||
                                       (followed_ && followed_->isGrowing()),
                       .position = "no batch yet",
                       .notice = navigator.notice(),
                       .loaders = loaderNames(),
                       .followedLoader = navigator.followedLoader()};
    if (index.state().eventCount > 0) {
        view.eventPosition =
            fmt::format("event {} of {}", formatCount(index.cursor()), formatCount(index.eventCount()));
        if (!navigator.hasBatches()) view.position = view.eventPosition;
        view.activity = describeEvent(index, index.eventAt(index.cursor()));
    }
    if (batch) {
        const event::BatchBegan& start = batch->record.start;
        const std::optional<std::uint64_t> perEpoch = index.history().batchesPerEpoch(start.loader);
        view.batchNumber = start.number;
        view.position = "batch " + formatCount(start.number) +
                        (start.epoch > 0 ? fmt::format(", epoch {}", start.epoch)
                         : perEpoch      ? " of " + formatCount(*perEpoch)
                                         : "");
        if (index.history().deliveriesByRank().size() > 1)
            view.position += fmt::format(", rank {}", batch->record.rank);
    }
    return view;
}

Inspection Session::inspectSelection(const Viewport& viewport) const {
    const Selection& selection = run_->navigator.selection();
    const BatchDetail* batch = run_->navigator.batch();
    if (selection.kind == Selection::Kind::Sample && selection.sample) return inspectSample(*selection.sample);
    if (selection.kind == Selection::Kind::Node) return inspectNode(run_->index, selection.node);
    if (const Finding* finding = selectedFinding()) return inspectFinding(run_->index, *finding);
    if (batch &&
        ((!viewport.inspectEvents && !run_->index.catalog().isSnapshot()) || selection.kind == Selection::Kind::Batch))
        return inspectBatch(run_->index, *batch);
    return inspectEvent(run_->index);
}

Inspection Session::inspectSample(std::uint64_t sample) const {
    const Selection& selection = run_->navigator.selection();
    const BatchDetail* shown = run_->navigator.batch();
    if (shown && selection.slot && selection.batch == shown->record.start.batch &&
        *selection.slot < shown->slots.size())
        return inspectSlot(*shown, *selection.slot);

    Inspection inspection{"Sample " + formatCount(sample)};
    InspectionSection facts;
    if (const std::optional<BatchDetail> batch = queryBatch(run_->index, run_->index.detail().lastBatchWith(sample))) {
        if (const SlotDetail* slot = batch->slotOf(sample))
            return inspectSlot(*batch, static_cast<std::uint32_t>(slot - batch->slots.data()));
        facts.rows.push_back({"Left out of", fmt::format("batch {}", batch->record.start.number),
                              Selection::ofBatch(batch->record.start.batch)});
        for (const event::SampleFailed& failed : batch->failures) {
            if (failed.sample != sample) continue;
            inspection.sections.push_back({.text = asSentence(failed.message), .tone = InspectionSection::Tone::Fault});
            if (!dataset_)
                std::ranges::copy(originRows(failed.file, failed.offsetBytes, std::nullopt),
                                  std::back_inserter(facts.rows));
        }
    } else {
        facts.rows.push_back({"Used in", "no batch so far"});
    }
    if (dataset_ && sample < dataset_->progress().samples) {
        if (const Result<SampleOrigin> origin = dataset_->locate(sample)) {
            std::ranges::copy(originRows(origin->file, origin->offsetBytes, origin->sizeBytes),
                              std::back_inserter(facts.rows));
        }
    }
    inspection.sections.push_back(std::move(facts));
    return inspection;
}

std::set<NodeId> Session::highlightedNodes() const {
    const Selection& selection = run_->navigator.selection();
    const BatchDetail* batch = run_->navigator.batch();
    std::set<NodeId> nodes{selection.node};
    if (const ObjectState* object = run_->index.state().object(selection.node)) {
        for (const auto& [target, link] : object->links) nodes.insert(target);
    }
    if (selection.node == NodeId::None && batch &&
        (selection.kind == Selection::Kind::None || selection.batch == batch->record.start.batch)) {
        addNodesOf(*batch, selection.slot, nodes);
    }
    nodes.erase(NodeId::None);
    return nodes;
}

OwnershipView Session::ownershipView() const {
    NodeId centre = run_->navigator.selection().node;
    const BatchDetail* batch = run_->navigator.batch();
    if (centre == NodeId::None && batch && !batch->fields.empty() && !batch->fields.front().blocks.empty())
        centre = batch->fields.front().blocks.front().id;
    return {queryOwnership(run_->index, centre, highlightedNodes(), openedFolds_),
            queryNeighbourLives(run_->index, centre)};
}

}  // namespace loaderscope
