#include "core/workbench/session.h"

#include <algorithm>
#include <utility>

namespace loaderscope {

SpaceId Session::spaceAtFault(const std::vector<event::SpaceDeclared>& spaces) const {
    const auto subjectOf = [&](const Finding& finding) {
        const auto space = std::ranges::find(spaces, finding.subject, &event::SpaceDeclared::name);
        return space == spaces.end() ? SpaceId::None : space->space;
    };
    if (const Finding* selected = selectedFinding(); selected && subjectOf(*selected) != SpaceId::None)
        return subjectOf(*selected);
    const auto failure = std::ranges::find(run_->verdict.findings, "gpu-out-of-memory", &Finding::kind);
    return failure == run_->verdict.findings.end() ? SpaceId::None : subjectOf(*failure);
}

MemoryView Session::memoryView(const Viewport& viewport, TimeRange range) {
    constexpr std::size_t mostSpacesShown = 16;
    const RunIndex& index = run_->index;
    MemoryView view{.page = viewport.memoryPage};
    for (const auto& [id, space] : index.catalog().spaces) {
        if (space.kind == SpaceKind::Gpu || index.history().spaces().contains(id)) view.spaces.push_back(space);
        view.usage[id] = index.state().usage(id);
    }
    std::ranges::stable_sort(view.spaces, std::greater(), [](const event::SpaceDeclared& space) {
        return space.kind == SpaceKind::Shared ? -1 : static_cast<int>(space.kind);
    });

    const NodeId selected = navigator().selection().node;
    const BlockState* block = index.state().block(selected);
    if (std::exchange(run_->spaceChosenFor, selected) != selected && block && run_->space != SpaceId::None)
        run_->space = block->allocation.space;
    view.chosen = run_->space;

    const SpaceId foremost = block ? block->allocation.space : spaceAtFault(view.spaces);
    const std::set<NodeId> highlighted = highlightedNodes();
    for (const event::SpaceDeclared& space : view.spaces) {
        if (view.chosen != SpaceId::None && view.chosen != space.space) continue;
        if (space.space == foremost)
            view.foremost = view.shown.size();
        else if (view.shown.size() >= mostSpacesShown)
            continue;
        SpaceView& shown = view.shown.emplace_back(queryMemoryMap(index, space.space, viewport.mapScale, highlighted));
        // It costs in proportion to the whole run, which is still growing.
        if (!readingTrace_)
            shown.lifetimes = run_->lifetimes[space.space].query(index, space.space, range, highlighted);
        if (view.page == MemoryPage::Flame)
            shown.flames = queryFlameGraph(index, space.space, viewport.mapScale.widthPixels, selected);
    }
    if (view.shown.empty()) view.shown.emplace_back();
    if (view.page == MemoryPage::WhatIf && !readingTrace_ && !isJudging())
        view.whatIf = run_->whatIf.view(index.gpuRequests(), view.chosen, index.catalog());
    return view;
}

void Session::goToPeakOfMemory() {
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
    navigator().seekEvent(peak);
}

}  // namespace loaderscope
