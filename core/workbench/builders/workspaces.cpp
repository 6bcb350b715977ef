#include "core/findings/finding_kind.h"
#include "core/views/ownership/owner_graph.h"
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

/// The selected one of the batch on show, or the first that the selected finding names.
std::optional<std::uint64_t> selectedSample(const OpenRun& run) {
    if (const Finding* finding = run.selectedFinding(); finding && !finding->samples.empty())
        return finding->samples.front();
    const std::optional<std::uint32_t> slot = run.selection().slot;
    if (!run.batch() || !slot || *slot >= run.batch()->slots.size()) return run.selection().sample;
    return run.batch()->slots[*slot].read.sample;
}

AccountView buildAccountView(const OpenRun& run) {
    const RunIndex& index = run.index;
    const MemoryAccount& account = index.owners().account;
    const Baseline* baseline = run.baseline();
    AccountView view{.summary = summaryOfAccount(account),
                     .note = noteOnAccount(index, account),
                     .owners = listOwners(account, baseline),
                     .since = baseline ? baseline->when : "",
                     .isSinceChosen = baseline && baseline->isChosen,
                     .sinceNs = baseline ? baseline->at.timeNs : 0,
                     .cursorNs = index.state().now.timeNs,
                     .endNs = index.history().head().timeNs,
                     .hostHistory = run.censusCaches().hostHistory,
                     .gpuHistory = run.censusCaches().gpuHistory,
                     .peaks = queryPeaks(index)};
    std::ranges::copy_if(account.places, std::back_inserter(view.places), [](const AccountPlace& place) {
        return place.bytes >= (place.gpu == SpaceId::None ? MiB : 1);
    });
    return view;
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
    if (inputs.isOpening || inputs.isJudging) return view;
    const Finding* finding = run.selectedFinding();
    const BatchId shown = batch ? batch->record.start.batch : BatchId::None;
    if (view.page == BatchPage::Ledger) {
        view.ledger =
            run.caches.ledger.query(run.index, run.verdict, shown, finding ? finding->loader : LoaderId::None);
    } else if (view.page == BatchPage::Lines) {
        view.lines =
            queryLineTimes(run.index, run.linesQuestion, shown, selectedSample(run), inputs.viewport.timelineColumns);
    } else if (view.page == BatchPage::WhatIf) {
        view.pace =
            run.caches.pace.query(run.index, batch ? batch->record.start.loader : LoaderId::None, run.paceQuestion);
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

    view.chosen = run.shownSpace;
    if (view.page == MemoryPage::Owners) {
        view.account = buildAccountView(run);
        view.shown.emplace_back();
        return view;
    }
    const NodeId selected = run.selection().node;
    const BlockState* block = index.state().block(selected);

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
            shown.lifetimes = run.caches.lifetimes[space.space].query(index, space.space, run.timeline.range(),
                                                                      highlighted, view.page == MemoryPage::Lifetimes);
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
    const bool isOwnerSelected = run.selection().kind == Selection::Kind::Owner;
    if (centre == NodeId::None && !isOwnerSelected && batch && !batch->fields.empty() &&
        !batch->fields.front().blocks.empty())
        centre = batch->fields.front().blocks.front().id;
    OwnershipGraph graph = queryOwnership(run.index, centre, run.highlightedNodes(), openedFolds);
    if (run.index.hasOwners()) {
        // A fault among the objects, or the references to a selected one, matter more than who holds most.
        const bool isInFocus = std::ranges::any_of(graph.nodes, [&](const GraphNode& node) {
            return node.faulty || (node.highlighted && run.selection().node != NodeId::None);
        });
        const OwnershipGraph owners = queryOwnerGraph(run.index, run.selection());
        graph = isInFocus ? stacked(graph, owners) : stacked(owners, graph);
    }
    return {std::move(graph), queryNeighbourLives(run.index, centre)};
}

}  // namespace loaderscope::inline workbench
