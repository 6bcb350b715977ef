#include "core/analysis/history.h"

#include "core/events/event.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope {
namespace {

constexpr Sequence eventsPerSparseTime = 64;

template <class Map> auto* entryOf(Map& map, typename Map::key_type key) {
    const auto found = map.find(key);
    return found == map.end() ? nullptr : &found->second;
}

}  // namespace

void History::apply(const Event& event, const State& state) {
    head_ = state.now;
    if (head_.sequence % eventsPerSparseTime == 0) sparseTimesNs_.push_back(head_.timeNs);
    applyToBatches(event);
    applyToNodes(event, state);
    if (const auto* ended = event.as<event::StageEnded>()) applyStage(*ended);
    if (const auto* mapped = event.as<event::SegmentMapped>()) noteUsage(mapped->space, state);
    if (const auto* counter = event.as<event::CounterRead>()) applyCounter(*counter, state);
    if (const auto* defined = event.as<event::StackDefined>(); defined && !defined->frames.empty()) {
        const auto user = std::ranges::find_if(defined->frames, &StackFrame::isUser);
        const StackFrame& site = user == defined->frames.end() ? defined->frames.front() : *user;
        siteOfStack_[defined->stack] = fmt::format("{}:{}:{}", site.file, site.line, site.function);
    }
    if (event.as<event::SegmentUnmapped>() || event.as<event::SegmentResized>()) {
        for (const auto& [space, usage] : state.spaces) noteUsage(space, state);
    }
}

void History::applyToBatches(const Event& event) {
    if (const auto* began = event.as<event::BatchBegan>()) {
        const LoaderRecord& loader = loaders_[began->loader];
        batches_.emplace(
            began->batch,
            BatchLife{.start = *began, .began = head_, .rank = loader.rank, .loaderNumber = loader.number});
        batchByNumber_.emplace(began->number, began->batch);
    } else if (const auto* ready = event.as<event::BatchReady>()) {
        if (BatchLife* record = entryOf(batches_, ready->batch)) record->ready = head_;
    } else if (const auto* delivered = event.as<event::BatchDelivered>()) {
        BatchLife* record = entryOf(batches_, delivered->batch);
        if (!record || record->delivered) return;
        record->delivered = head_;
        record->waitNs =
            static_cast<std::int64_t>(std::min(delivered->waitNs, static_cast<std::uint64_t>(head_.timeNs)));
        deliveries_.push_back(delivered->batch);
        deliveriesByRank_[record->rank].push_back(delivered->batch);
        ++loaders_[record->start.loader].delivered;
    } else if (const auto* consumed = event.as<event::BatchConsumed>()) {
        if (BatchLife* record = entryOf(batches_, consumed->batch)) record->consumed = head_;
    } else if (const auto* read = event.as<event::SampleRead>()) {
        batchBySample_[read->sample] = read->batch;
    } else if (const auto* failed = event.as<event::SampleFailed>()) {
        batchBySample_[failed->sample] = failed->batch;
    } else if (const auto* epoch = event.as<event::EpochBegan>(); epoch && epoch->batches) {
        loaders_[epoch->loader].batchesPerEpoch = epoch->batches;
    } else if (const auto* finished = event.as<event::EpochEnded>(); finished && finished->complete) {
        LoaderRecord& loader = loaders_[finished->loader];
        if (!loader.batchesPerEpoch) loader.batchesPerEpoch = loader.delivered;
    } else if (const auto* created = event.as<event::LoaderCreated>()) {
        const auto [loader, isNew] = loaders_.try_emplace(created->loader, LoaderRecord{created->rank});
        if (isNew) loader->second.number = loadersByRank_[created->rank]++;
        if (created->batchesPerEpoch) loader->second.batchesPerEpoch = created->batchesPerEpoch;
    }
}

void History::applyToNodes(const Event& event, const State& state) {
    const NodeRecord fresh{.created = head_.sequence, .createdNs = head_.timeNs};
    const auto end = [&](NodeId id) {
        NodeRecord* record = entryOf(nodes_, id);
        if (!record || record->ended) return false;
        record->ended = head_.sequence;
        record->endedNs = head_.timeNs;
        return true;
    };
    if (const auto* created = event.as<event::ObjectCreated>()) {
        nodes_.emplace(created->object, fresh);
    } else if (const auto* destroyed = event.as<event::ObjectDestroyed>()) {
        end(destroyed->object);
    } else if (const auto* allocated = event.as<event::Allocated>()) {
        if (!nodes_.emplace(allocated->block, fresh).second) return;
        SpaceHistory& space = spaces_[allocated->space];
        liveSpans_.emplace(allocated->block, space.blocks.size());
        space.blocks.push_back(
            {allocated->block, allocated->address, allocated->bytes, head_.timeNs, allocated->batch, head_.stack});
        space.blockEndsNs.append(neverNs);
        if (const auto [number, isNew] = siteNumbers_.try_emplace(head_.stack); isNew)
            number->second = numberOfSite_.emplace(siteOfStack_[head_.stack], numberOfSite_.size()).first->second;
        noteUsage(allocated->space, state);
    } else if (const auto* freed = event.as<event::Freed>()) {
        if (!end(freed->block)) misuses_.emplace(freed->block, head_.sequence);
        const auto span = liveSpans_.extract(freed->block);
        if (const BlockState* block = state.block(freed->block); span && block) {
            spaces_[block->allocation.space].blockEndsNs.set(span.mapped(), head_.timeNs);
            noteUsage(block->allocation.space, state);
        }
    } else if (const auto* refused = event.as<event::AccessRefused>()) {
        misuses_.emplace(refused->block, head_.sequence);
    }
}

void History::applyStage(const event::StageEnded& ended) {
    auto name = std::ranges::find(stageNames_, ended.stage);
    if (name == stageNames_.end()) name = stageNames_.insert(name, ended.stage);
    const auto durationNs =
        static_cast<std::int64_t>(std::min(ended.durationNs, static_cast<std::uint64_t>(head_.timeNs)));
    const BatchLife* owner = batch(ended.batch);
    lanes_[{owner ? owner->rank : 0, ended.worker}].push_back(
        {head_.timeNs - durationNs, head_.timeNs, ended.batch, static_cast<std::uint32_t>(name - stageNames_.begin())});
}

void History::applyCounter(const event::CounterRead& counter, const State& state) {
    if (counter.name == event::CounterRead::allocatedBytes || counter.name == event::CounterRead::reservedBytes)
        noteUsage(counter.space, state);
    if (counter.name != event::CounterRead::deviceUsedBytes) return;
    SpaceHistory& space = spaces_[counter.space];
    space.deviceUsedBytes.emplace_back(head_.timeNs, counter.value);
    space.peakDeviceUsedBytes = std::max(space.peakDeviceUsedBytes, counter.value);
}

void History::noteUsage(SpaceId id, const State& state) {
    const SpaceUsage usage = state.usage(id);
    SpaceHistory& space = spaces_[id];
    space.changes.push_back({head_.sequence, head_.timeNs});
    space.allocatedBytes.append(static_cast<std::int64_t>(usage.allocatedBytes));
    space.reservedBytes.append(static_cast<std::int64_t>(usage.reservedBytes));
}

const BatchLife* History::batch(BatchId id) const {
    return entryOf(batches_, id);
}

std::size_t History::deliveriesUpTo(Sequence sequence) const {
    const auto deliveredAt = [&](BatchId id) { return batches_.at(id).delivered->sequence; };
    return static_cast<std::size_t>(std::ranges::upper_bound(deliveries_, sequence, {}, deliveredAt) -
                                    deliveries_.begin());
}

std::optional<std::uint64_t> History::batchesPerEpoch(LoaderId loader) const {
    const LoaderRecord* record = entryOf(loaders_, loader);
    return record ? record->batchesPerEpoch : std::nullopt;
}

const BatchLife* History::batchNumbered(std::uint64_t number) const {
    const BatchId* id = entryOf(batchByNumber_, number);
    return id ? batch(*id) : nullptr;
}

BatchId History::lastBatchWith(std::uint64_t sample) const {
    const BatchId* id = entryOf(batchBySample_, sample);
    return id ? *id : BatchId::None;
}

const NodeRecord* History::node(NodeId id) const {
    return entryOf(nodes_, id);
}

std::vector<Sequence> History::misusesOf(NodeId block) const {
    std::vector<Sequence> sequences;
    for (auto [entry, end] = misuses_.equal_range(block); entry != end; ++entry) sequences.push_back(entry->second);
    return sequences;
}

std::uint32_t History::siteNumber(StackId stack) const {
    const std::uint32_t* number = entryOf(siteNumbers_, stack);
    return number ? *number : 0;
}

Sequence History::sequenceBefore(std::int64_t timeNs) const {
    const auto later = static_cast<Sequence>(std::ranges::upper_bound(sparseTimesNs_, timeNs) - sparseTimesNs_.begin());
    return later == 0 ? 0 : (later - 1) * eventsPerSparseTime;
}

}  // namespace loaderscope
