#include "core/workbench/builders/open_run.h"

#include "core/views/naming.h"

#include <algorithm>
#include <atomic>

namespace loaderscope::inline workbench {
namespace {

std::atomic<std::uint64_t> runsOpened{0};

void addNodesOf(const BatchDetail& batch, std::optional<std::uint32_t> slot, std::set<NodeId>& nodes) {
    for (const FieldDetail& field : batch.fields) {
        nodes.insert(field.tensor.object);
        for (std::size_t index = 0; index < field.tensor.samples.size(); ++index) {
            if (!slot || *slot == index) nodes.insert(field.tensor.samples[index].block);
        }
    }
}

}  // namespace

OpenRun::OpenRun(TraceReader trace, EventSupply& supply, std::int64_t expectedStepNs)
    : number(++runsOpened), index(std::move(trace)), navigator(index, verdict, supply), timeline(expectedStepNs) {}

bool OpenRun::catchUp(RunIndex::Budget budget) {
    const bool hasGrown = index.catchUp(budget);
    if (hasGrown) verdict = index.verdict();
    return hasGrown;
}

const Finding* OpenRun::selectedFinding() const {
    const auto finding = std::ranges::find(verdict.findings, selection().finding, keyOf);
    return finding == verdict.findings.end() ? nullptr : &*finding;
}

const OpenRun::Caches& OpenRun::censusCaches() const {
    const CensusLog& log = index.history().censuses();
    if (std::exchange(caches.censusVersion, log.version()) != log.version()) {
        caches.startBaseline = Baseline::atStart(index);
        caches.hostHistory = std::make_shared<const OwnerHistory>(queryOwnerHistory(log, false));
        caches.gpuHistory = std::make_shared<const OwnerHistory>(queryOwnerHistory(log, true));
    }
    return caches;
}

const Baseline* OpenRun::baseline() const {
    if (chosenBaseline) return &*chosenBaseline;
    const std::optional<Baseline>& start = censusCaches().startBaseline;
    return start && start->at.sequence <= index.cursor() ? &*start : nullptr;
}

std::set<NodeId> OpenRun::highlightedNodes() const {
    const Selection& selected = selection();
    if (selected.kind == Selection::Kind::Owner) return index.owners().blocksOf(selected.owner);
    std::set<NodeId> nodes{selected.node};
    if (const ObjectState* object = index.state().object(selected.node)) {
        for (const auto& [target, link] : object->links) nodes.insert(target);
    }
    if (selected.node == NodeId::None && batch() &&
        (selected.kind == Selection::Kind::None || selected.batch == batch()->record.start.batch))
        addNodesOf(*batch(), selected.slot, nodes);
    nodes.erase(NodeId::None);
    return nodes;
}

}  // namespace loaderscope::inline workbench
