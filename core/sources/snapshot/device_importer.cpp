#include "core/sources/snapshot/device_importer.h"

#include <algorithm>
#include <utility>

namespace loaderscope::inline sources {
namespace {

bool releasesMemory(const SnapshotEvent& event) {
    return event.action == SnapshotAction::SegmentFree || event.action == SnapshotAction::SegmentUnmap;
}

bool reservesMemory(const SnapshotEvent& event) {
    return event.action == SnapshotAction::SegmentAlloc || event.action == SnapshotAction::SegmentMap;
}

SnapshotSegment segmentOf(const SnapshotEvent& event, const AllocatorSettings& settings) {
    const bool expandable = event.action == SnapshotAction::SegmentMap || event.action == SnapshotAction::SegmentUnmap;
    const bool small = settings.isOfSmallPool(event.bytes, expandable);
    return {event.address, event.bytes, event.stream, event.privatePool, small, expandable};
}

SegmentMap ledgerOf(const SnapshotDevice& device) {
    SegmentMap map;
    for (const SnapshotSegment& segment : device.segments) map.add(segment);
    return map;
}

}  // namespace

DeviceImporter::DeviceImporter(SpaceId space, ImportTarget& target)
    : space_(space), target_(target), segments_({space, [this] { return static_cast<SegmentId>(target_.newId()); },
                                                 [this](Event event) {
                                                     event.stamp = stamp_;
                                                     target_.append(event);
                                                 }}) {}

void DeviceImporter::begin(const SnapshotDevice& device, const AllocatorSettings& settings, Stamp stamp) {
    stamp_ = stamp;
    auto [segments, blocks] = rewind(device, settings);
    reconcile(segments, std::move(blocks));
}

bool DeviceImporter::endsBlock(const SnapshotEvent& event) const {
    return event.action == (requestsEndBlocks_ ? SnapshotAction::FreeRequested : SnapshotAction::FreeCompleted);
}

std::pair<SegmentMap, std::vector<SnapshotBlock>> DeviceImporter::rewind(const SnapshotDevice& device,
                                                                         const AllocatorSettings& settings) {
    device_ = &device;
    settings_ = settings;
    // Recording can be told to skip whole kinds of event.
    const auto count = [&](SnapshotAction action) {
        return std::ranges::count(device.events, action, &SnapshotEvent::action);
    };
    requestsEndBlocks_ =
        count(SnapshotAction::FreeCompleted) == 0 &&
        count(SnapshotAction::FreeRequested) > std::ranges::count_if(device.blocks, &SnapshotBlock::pendingFree);
    SegmentMap segments = ledgerOf(device);
    std::unordered_map<std::uint64_t, SnapshotBlock> live;
    for (const SnapshotBlock& block : device.blocks) live[block.address] = block;
    for (std::size_t index = device_->events.size(); index-- > 0;) {
        const SnapshotEvent& event = *device_->events[index];
        if (event.action == SnapshotAction::Alloc) {
            const auto block = live.extract(event.address);
            if (block && block.mapped().bytes >= std::max<std::uint64_t>(event.bytes, 1))
                survivingBlockBytes_[index] = block.mapped().bytes;
        } else if (endsBlock(event)) {
            live[event.address] = {.address = event.address, .requestedBytes = event.bytes, .stream = event.stream};
        } else if (event.action == SnapshotAction::FreeRequested) {
            if (const auto block = live.find(event.address); block != live.end()) block->second.pendingFree = false;
        } else if (reservesMemory(event)) {
            SnapshotSegment& made = madeSegments_[index] = segmentOf(event, settings_);
            if (const SegmentMap::Entry* later = segments.find(event.address)) {
                made.small = later->small;
                made.privatePool = later->privatePool;
            }
            segments.remove(event.address, event.bytes);
        } else if (releasesMemory(event)) {
            segments.add(segmentOf(event, settings_));
        }
    }
    std::vector<SnapshotBlock> blocks;
    blocks.reserve(live.size());
    for (const auto& [address, block] : live) blocks.push_back(block);
    return {std::move(segments), std::move(blocks)};
}

std::uint64_t DeviceImporter::reconcile(const SegmentMap& segments, std::vector<SnapshotBlock> blocks) {
    reconciling_ = true;
    std::uint64_t changes = 0;
    std::ranges::sort(blocks, {}, &SnapshotBlock::address);
    for (auto live = blocks_.begin(); live != blocks_.end();) {
        const auto wanted = std::ranges::lower_bound(blocks, live->first, {}, &SnapshotBlock::address);
        const bool stays = wanted != blocks.end() && wanted->address == live->first &&
                           wanted->requestedBytes == live->second.requestedBytes;
        changes += stays ? 0 : 1;
        live = stays ? std::next(live) : free(live);
    }
    const auto lacks = [&](const SegmentMap& map, const SnapshotSegment& segment) {
        const SegmentMap::Entry* same = map.find(segment.address);
        const bool lacking = !same || same->address != segment.address || same->bytes != segment.bytes;
        changes += lacking ? 1 : 0;
        return lacking;
    };
    for (const auto& [address, segment] : std::map(segments_.entries())) {
        if (lacks(segments, segment)) segments_.remove(address, segment.bytes);
    }
    for (const auto& [address, segment] : segments.entries()) {
        if (lacks(segments_, segment)) segments_.add(segment, true);
    }
    for (auto block = blocks.begin(); block != blocks.end(); ++block) {
        if (!blocks_.contains(block->address)) {
            ++changes;
            stamp_.stack = target_.stackOf(block->stack);
            allocate(*block, block + 1 == blocks.end() ? UINT64_MAX : block[1].address);
            stamp_.stack = StackId::None;
        }
        if (block->pendingFree) deferFree(blocks_.at(block->address));
    }
    reconciling_ = false;
    return changes;
}

const SnapshotEvent* DeviceImporter::next() const {
    return next_ < device_->events.size() ? device_->events[next_] : nullptr;
}

void DeviceImporter::playNext(Stamp stamp) {
    const std::size_t index = next_;
    const SnapshotEvent& event = *next();
    stamp_ = stamp;
    stamp_.stack = target_.stackOf(event.stack);
    if (releasesMemory(event) && index >= releaseEnd_) announceRelease();
    ++next_;
    if (event.action == SnapshotAction::Alloc) {
        const auto known = survivingBlockBytes_.find(index);
        allocate({event.address, known == survivingBlockBytes_.end() ? 0 : known->second, event.bytes, event.stream},
                 UINT64_MAX);
    } else if (endsBlock(event)) {
        if (const auto block = blocks_.find(event.address); block != blocks_.end())
            free(block);
        else
            ++mismatches_;
    } else if (event.action == SnapshotAction::FreeRequested) {
        if (next() && endsBlock(*next()) && next()->address == event.address) return;
        if (const auto block = blocks_.find(event.address); block != blocks_.end()) deferFree(block->second);
    } else if (reservesMemory(event)) {
        segments_.add(madeSegments_.at(index));
    } else if (releasesMemory(event)) {
        if (!segments_.remove(event.address, event.bytes)) ++mismatches_;
    } else if (event.action == SnapshotAction::OutOfMemory) {
        emit(event::OutOfMemory{space_, event.bytes, event.hasAddress ? std::optional(event.address) : std::nullopt,
                                BatchId::None, event.stream});
    }
}

/// No event marks a retry. It shows as releases that lead straight to a failure, or to an allocation by the same code.
void DeviceImporter::announceRelease() {
    const std::vector<const SnapshotEvent*>& events = device_->events;
    std::size_t end = next_;
    while (end < events.size() && releasesMemory(*events[end])) ++end;
    releaseEnd_ = end;
    while (end < events.size() && reservesMemory(*events[end])) ++end;
    const SnapshotEvent* request = end < events.size() ? events[end] : nullptr;
    const bool forced = request && (request->action == SnapshotAction::OutOfMemory ||
                                    (request->action == SnapshotAction::Alloc && end > releaseEnd_ &&
                                     request->stack != 0 && request->stack == events[next_]->stack));
    emit(event::CacheReleased{space_, forced ? settings_.roundedSize(request->bytes) : 0});
}

void DeviceImporter::end(Stamp stamp) {
    stamp_ = stamp;
    mismatches_ += reconcile(ledgerOf(*device_), device_->blocks);
    device_ = nullptr;
}

void DeviceImporter::allocate(SnapshotBlock block, std::uint64_t nextAddress) {
    // What is in the way was freed by an event that the trace lacks.
    auto after = blocks_.lower_bound(block.address);
    if (after != blocks_.begin() && std::prev(after)->first + std::prev(after)->second.requestedBytes > block.address)
        --after;
    for (; after != blocks_.end() && after->first < block.address + std::max<std::uint64_t>(block.requestedBytes, 1);
         ++mismatches_)
        after = free(after);

    const SegmentMap::Entry* segment = segments_.find(block.address);
    if (block.bytes == 0) {
        // An event has only the request. The allocator's rules tell how much of the free block it took.
        block.bytes = settings_.roundedSize(block.requestedBytes);
        if (after != blocks_.end()) nextAddress = std::min(nextAddress, after->first);
        if (segment) {
            const std::uint64_t gapBytes = std::min(nextAddress, segment->end()) - block.address;
            block.bytes = std::max(block.requestedBytes, settings_.blockSize(block.bytes, gapBytes));
        }
    }
    const auto id = static_cast<NodeId>(target_.newId());
    blocks_.emplace_hint(after, block.address, LiveBlock{id, block.requestedBytes});
    emit(event::Allocated{.block = id,
                          .space = space_,
                          .segment = segment ? segment->id : SegmentId::None,
                          .address = block.address,
                          .bytes = block.bytes,
                          .requestedBytes = block.requestedBytes,
                          .stream = block.stream,
                          .family = AllocatorFamily::Tensor,
                          .batch = reconciling_ ? BatchId::None : target_.currentBatch(),
                          .preexisting = reconciling_});
}

DeviceImporter::Blocks::iterator DeviceImporter::free(Blocks::iterator block) {
    emit(event::Freed{.block = block->second.id, .family = AllocatorFamily::Tensor});
    return blocks_.erase(block);
}

void DeviceImporter::deferFree(LiveBlock& block) {
    if (!std::exchange(block.freeDeferred, true)) emit(event::FreeDeferred{block.id});
}

}  // namespace loaderscope::inline sources
