#include "core/views/index/range_index.h"

#include "core/trace/events/event.h"

#include <algorithm>

namespace loaderscope::inline views {

RangeIndex::RangeIndex(const State& before)
    : first_(before.eventCount), end_(first_), firstNs_(before.now.timeNs), lastNs_(firstNs_) {
    std::vector<const BlockState*> blocks;
    blocks.reserve(before.blocks.size());
    for (const auto& [id, block] : before.blocks) blocks.push_back(&block);
    std::ranges::sort(blocks, {}, [](const BlockState* block) { return block->allocated.timeNs; });
    for (const BlockState* block : blocks) {
        addBlock(block->allocation, block->allocated);
        if (!block->live()) endNode(block->allocation.block, block->releases.front().at);
    }
    for (const auto& [id, object] : before.objects) {
        nodes_[id].record = {.created = object.created.sequence, .createdNs = object.created.timeNs};
        if (object.destroyed) endNode(id, before.now);
    }
    for (const auto& [id, usage] : before.spaces) spaces_[id].add(usageMarkOf(before, id));
}

void RangeIndex::apply(const Event& event, const State& state, const History& history) {
    const Moment& now = state.now;
    end_ = state.eventCount;
    lastNs_ = now.timeNs;
    if (const auto* allocated = event.as<event::Allocated>()) {
        addBlock(*allocated, now);
    } else if (const auto* freed = event.as<event::Freed>()) {
        if (!endNode(freed->block, now)) misuses_.emplace(freed->block, now.sequence);
    } else if (const auto* assigned = event.as<event::BlockAssigned>()) {
        if (const auto found = nodes_.find(assigned->block); found != nodes_.end() && found->second.space)
            found->second.space->blocks[found->second.span].isOfBatch = true;
    } else if (const auto* created = event.as<event::ObjectCreated>()) {
        nodes_.emplace(created->object, IndexedNode{{.created = now.sequence, .createdNs = now.timeNs}});
    } else if (const auto* destroyed = event.as<event::ObjectDestroyed>()) {
        endNode(destroyed->object, now);
    } else if (const auto* refused = event.as<event::AccessRefused>()) {
        misuses_.emplace(refused->block, now.sequence);
    } else if (const auto* read = event.as<event::SampleRead>()) {
        batchBySample_[read->sample] = read->batch;
    } else if (const auto* failed = event.as<event::SampleFailed>()) {
        batchBySample_[failed->sample] = failed->batch;
    } else if (const auto* ended = event.as<event::StageEnded>()) {
        const auto durationNs =
            static_cast<std::int64_t>(std::min(ended->durationNs, static_cast<std::uint64_t>(now.timeNs)));
        const BatchLife* owner = history.batch(ended->batch);
        lanes_[{owner ? owner->rank : 0, ended->worker}].push_back(
            {now.timeNs - durationNs, now.timeNs, ended->batch, history.stageNumber(ended->stage)});
    }
    visitChangedSpaces(event, state, [&](SpaceId space) { spaces_[space].add(usageMarkOf(state, space)); });
}

void RangeIndex::addBlock(const event::Allocated& allocation, const Moment& allocated) {
    SpaceIndex& space = spaces_[allocation.space];
    const IndexedNode node{{.created = allocated.sequence, .createdNs = allocated.timeNs}, &space, space.blocks.size()};
    if (!nodes_.emplace(allocation.block, node).second) return;
    space.blocks.push_back({allocation.block, allocation.address, allocation.bytes, allocated.timeNs, allocated.stack,
                            allocated.thread, allocation.batch != BatchId::None});
    space.blockEndsNs.append(neverNs);
}

bool RangeIndex::endNode(NodeId id, const Moment& now) {
    const auto found = nodes_.find(id);
    if (found == nodes_.end() || found->second.record.ended) return false;
    IndexedNode& node = found->second;
    node.record.ended = now.sequence;
    node.record.endedNs = now.timeNs;
    if (node.space) node.space->blockEndsNs.set(node.span, now.timeNs);
    return true;
}

std::optional<NodeRecord> RangeIndex::node(NodeId id) const {
    const auto found = nodes_.find(id);
    return found == nodes_.end() ? std::nullopt : std::optional(found->second.record);
}

std::vector<Sequence> RangeIndex::misusesOf(NodeId block) const {
    std::vector<Sequence> sequences;
    for (auto [entry, last] = misuses_.equal_range(block); entry != last; ++entry) sequences.push_back(entry->second);
    return sequences;
}

BatchId RangeIndex::lastBatchWith(std::uint64_t sample) const {
    const auto found = batchBySample_.find(sample);
    return found == batchBySample_.end() ? BatchId::None : found->second;
}

}  // namespace loaderscope::inline views
