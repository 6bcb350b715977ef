#include "core/findings/finding_kind.h"
#include "core/workbench/builders/builders.h"

#include <algorithm>

namespace loaderscope::inline workbench {
namespace {

/// None unless the selected finding, or a failure, is about one of them.
SpaceId spaceAtFault(const OpenRun& run, const std::vector<event::SpaceDeclared>& spaces) {
    const auto subjectOf = [&](const Finding& finding) {
        const auto space = std::ranges::find(spaces, finding.subject, &event::SpaceDeclared::name);
        return space == spaces.end() ? SpaceId::None : space->space;
    };
    if (const Finding* selected = run.selectedFinding(); selected && subjectOf(*selected) != SpaceId::None)
        return subjectOf(*selected);
    const auto failure = std::ranges::find(run.verdict.findings, ShownIn::FullGpu, whereShown);
    return failure == run.verdict.findings.end() ? SpaceId::None : subjectOf(*failure);
}

}  // namespace

BatchesView buildBatchesView(const BuilderInputs& inputs) {
    const OpenRun& run = inputs.run;
    const BatchDetail* batch = run.batch();
    BatchesView view{.page = inputs.viewport.batchPage};
    if (batch) {
        for (const std::uint64_t number : {batch->record.start.number + 1, batch->record.start.number - 1}) {
            const BatchLife* adjacent = run.index.history().batchNumbered(number);
            if (adjacent && adjacent->ready)
                view.adjacent.push_back(queryBatch(run.index, adjacent->start.batch).value());
        }
        view.queue = queryQueueDepth(run.index, batch->record.start.loader);
    }
    if (view.page == BatchPage::Ledger && !inputs.isOpening && !inputs.isJudging) {
        const Finding* finding = run.selectedFinding();
        view.ledger = run.caches.ledger.query(run.index, run.verdict, batch ? batch->record.start.batch : BatchId::None,
                                              finding ? finding->loader : LoaderId::None);
    }
    return view;
}

MemoryView buildMemoryView(const BuilderInputs& inputs) {
    const OpenRun& run = inputs.run;
    const Viewport& viewport = inputs.viewport;
    constexpr std::size_t mostSpacesShown = 16;
    const RunIndex& index = run.index;
    MemoryView view{.page = viewport.memoryPage};
    for (const auto& [id, space] : index.catalog().spaces) {
        if (space.kind == SpaceKind::Gpu || index.history().spaces().contains(id)) view.spaces.push_back(space);
        view.usage[id] = index.state().usage(id);
    }
    std::ranges::stable_sort(view.spaces, std::greater(), [](const event::SpaceDeclared& space) {
        return space.kind == SpaceKind::Shared ? -1 : static_cast<int>(space.kind);
    });

    const NodeId selected = run.selection().node;
    const BlockState* block = index.state().block(selected);
    view.chosen = run.shownSpace;

    const SpaceId foremost = block ? block->allocation.space : spaceAtFault(run, view.spaces);
    const std::set<NodeId> highlighted = run.highlightedNodes();
    for (const event::SpaceDeclared& space : view.spaces) {
        if (view.chosen != SpaceId::None && view.chosen != space.space) continue;
        if (space.space == foremost)
            view.foremost = view.shown.size();
        else if (view.shown.size() >= mostSpacesShown)
            continue;
        SpaceView& shown = view.shown.emplace_back(queryMemoryMap(index, space.space, viewport.mapScale, highlighted));
        // It costs in proportion to the whole run, which is still growing.
        if (!inputs.isOpening)
            shown.lifetimes =
                run.caches.lifetimes[space.space].query(index, space.space, run.timeline.range(), highlighted);
        if (view.page == MemoryPage::Flame)
            shown.flames = queryFlameGraph(index, space.space, viewport.mapScale.widthPixels, selected);
    }
    if (view.shown.empty()) view.shown.emplace_back();
    if (view.page == MemoryPage::WhatIf && !inputs.isOpening && !inputs.isJudging)
        view.whatIf = run.whatIf.view(index.catalog());
    return view;
}

OwnershipView buildOwnershipView(const OpenRun& run, const std::set<std::string>& openedFolds) {
    NodeId centre = run.selection().node;
    const BatchDetail* batch = run.batch();
    if (centre == NodeId::None && batch && !batch->fields.empty() && !batch->fields.front().blocks.empty())
        centre = batch->fields.front().blocks.front().id;
    return {queryOwnership(run.index, centre, run.highlightedNodes(), openedFolds),
            queryNeighbourLives(run.index, centre)};
}

}  // namespace loaderscope::inline workbench
