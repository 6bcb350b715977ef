#include "core/findings/predict/request_log.h"

#include "core/trace/events/event.h"
#include "core/trace/state/catalog.h"
#include "core/trace/state/state.h"

#include <algorithm>
#include <utility>

namespace loaderscope::inline findings {
namespace {

using RequestKind = MemoryRequest::Kind;

/// Returns the number of blocks that were live after it.
std::size_t forgetOlderHalf(RequestHistory& history) {
    std::map<std::uint32_t, MemoryRequest> liveBySlot;
    for (const FoundBlock& block : std::exchange(history.foundBlocks, {}))
        liveBySlot[block.request.slot] = block.request;
    history.foundSegments.clear();
    history.segmentAddresses.clear();
    std::vector<AllocatorOutcome::Level>& levels = history.recorded.levels;
    levels.erase(levels.begin(), levels.begin() + std::ssize(levels) / 2);
    for (std::size_t left = history.requests.size() / 2; left > 0; --left, history.requests.pop_front()) {
        const MemoryRequest& request = history.requests.front();
        if (request.kind == RequestKind::Allocate) liveBySlot[request.slot] = request;
        if (request.kind == RequestKind::Free) liveBySlot.erase(request.slot);
    }
    std::vector<MemoryRequest> live;
    live.reserve(liveBySlot.size());
    for (const auto& [slot, request] : liveBySlot) live.push_back(request);
    std::ranges::sort(live, {}, &MemoryRequest::at);
    history.requests.insert(history.requests.begin(), live.begin(), live.end());
    history.forgetsOldest = true;
    return live.size();
}

}  // namespace

void AllocatorOutcome::Level::raiseTo(const Level& other) {
    allocatedBytes = std::max(allocatedBytes, other.allocatedBytes);
    reservedBytes = std::max(reservedBytes, other.reservedBytes);
}

void AllocatorOutcome::addFailure(const MemoryRequest& request, std::uint64_t allocatedBytes,
                                  std::uint64_t reservedBytes) {
    if (failures++ > 0) return;
    firstFailure = request;
    allocatedAtFailureBytes = allocatedBytes;
    reservedAtFailureBytes = reservedBytes;
}

void RequestLog::apply(const Event& event, const State& state, const Catalog& catalog) {
    if (const auto* space = event.as<event::SpaceDeclared>(); space && space->kind == SpaceKind::Gpu) {
        RequestHistory& history = gpus_[space->space].history;
        history.device = space->name;
        history.isUncached = space->isUncached;
        history.lacksRequests = space->lacksRequests;
        history.lacksPools = space->lacksPools;
        history.settings = AllocatorSettings::parse(space->allocatorSettings).value_or(AllocatorSettings());
        if (!history.capacityBytes) history.capacityBytes = space->capacityBytes;
    }
    if (gpus_.empty()) return;
    applyToBlocks(event, state);
    applyToSegments(event, state);
    applyToCapacity(event, state, catalog);
}

void RequestLog::applyToBlocks(const Event& event, const State& state) {
    const auto* allocated = event.as<event::Allocated>();
    if (Gpu* owner = allocated ? gpu(allocated->space) : nullptr) {
        RequestHistory& history = owner->history;
        if (owner->freeSlots.empty()) owner->freeSlots.push_back(history.slots++);
        if (!owner->slotOfBlock.emplace(allocated->block, owner->freeSlots.back()).second) return;
        const auto segment = state.segments.find(allocated->segment);
        const MemoryRequest request{std::max<std::uint64_t>(allocated->requestedBytes, 1), state.now.sequence,
                                    owner->freeSlots.back(), state.now.stack,
                                    history.lanes.numberOf(allocated->stream, segment == state.segments.end()
                                                                                  ? 0
                                                                                  : segment->second.privatePool)};
        owner->freeSlots.pop_back();
        owner->retrying = false;
        const SpaceUsage usage = state.usage(allocated->space);
        if (allocated->preexisting && history.requests.empty())
            history.foundBlocks.push_back({allocated->address, allocated->bytes, request});
        else
            add(*owner, request, usage);
        history.recorded.peakAllocatedBytes = std::max(history.recorded.peakAllocatedBytes, usage.allocatedBytes);
        history.recorded.peakReservedBytes = std::max(history.recorded.peakReservedBytes, usage.reservedBytes);
    }
    const auto* freed = event.as<event::Freed>();
    const BlockState* block = freed ? state.block(freed->block) : nullptr;
    if (Gpu* owner = block ? gpu(block->allocation.space) : nullptr) {
        const auto slot = owner->slotOfBlock.extract(freed->block);
        if (!slot) return;
        owner->freeSlots.push_back(slot.mapped());
        add(*owner, {.at = state.now.sequence, .slot = slot.mapped(), .kind = RequestKind::Free},
            state.usage(block->allocation.space));
    }
}

void RequestLog::applyToSegments(const Event& event, const State& state) {
    const auto* segment = event.as<event::SegmentMapped>();
    const auto* resized = event.as<event::SegmentResized>();
    if (const auto found = resized ? state.segments.find(resized->segment) : state.segments.end();
        found != state.segments.end())
        segment = &found->second;
    Gpu* owner = segment ? gpu(segment->space) : nullptr;
    if (event.as<event::SegmentUnmapped>()) {
        for (auto& [space, each] : gpus_) {
            each.reservedBytes = state.usage(space).reservedBytes;
            noteReleasedPools(each, event);
        }
    }
    if (!owner) return;
    RequestHistory& history = owner->history;
    noteReleasedPools(*owner, event);
    const std::uint32_t lane = history.lanes.noteSegment(*segment, history.settings.expandable);
    if (!segment->expandable && !history.forgetsOldest) history.segmentAddresses.push_back(segment->address);
    const std::uint64_t reservedBytes = state.usage(segment->space).reservedBytes;
    const std::uint64_t beforeBytes = std::exchange(owner->reservedBytes, reservedBytes);
    history.recorded.peakReservedBytes = std::max(history.recorded.peakReservedBytes, reservedBytes);
    if (!resized && segment->preexisting) {
        if (history.requests.empty() && segment->bytes > 0) {
            history.foundSegments[segment->address] = {segment->bytes, lane, segment->pool == "small"};
        }
    } else if (reservedBytes > beforeBytes) {
        ++history.recorded.segmentAllocs;
    }
}

void RequestLog::applyToCapacity(const Event& event, const State& state, const Catalog& catalog) {
    const auto* failure = event.as<event::OutOfMemory>();
    if (Gpu* owner = failure ? gpu(failure->space) : nullptr) {
        RequestHistory& history = owner->history;
        const SpaceUsage usage = state.usage(failure->space);
        const std::uint64_t bytes = std::clamp<std::uint64_t>(failure->requestedBytes, 1, std::uint64_t{1} << 62);
        const MemoryRequest request{bytes,
                                    state.now.sequence,
                                    0,
                                    state.now.stack,
                                    history.lanes.numberOf(failure->stream, 0),
                                    RequestKind::Refused};
        history.recorded.addFailure(request, usage.allocatedBytes, usage.reservedBytes);
        // A failure always follows a retry, which leaves no event if there is nothing to release.
        if (!std::exchange(owner->retrying, false)) ++history.recorded.retries;
        // Under a memory fraction the device has more free than the allocator may take.
        history.capacityBytes = usage.reservedBytes +
                                std::min(failure->deviceFreeBytes.value_or(0), history.settings.segmentSize(bytes) - 1);
        add(*owner, request, usage);
    }
    const auto* released = event.as<event::CacheReleased>();
    if (Gpu* owner = released ? gpu(released->space) : nullptr) {
        AllocatorOutcome& recorded = owner->history.recorded;
        if (released->forRequestBytes == 0)
            return add(*owner, {.at = state.now.sequence, .kind = RequestKind::EmptyCache},
                       state.usage(released->space));
        ++recorded.retries;
        owner->retrying = true;
        if (recorded.failures == 0) owner->history.capacityBytes = recorded.peakReservedBytes;
    }
    const auto* counter = event.as<event::CounterRead>();
    if (Gpu* owner = counter && counter->name == event::CounterRead::deviceUsedBytes ? gpu(counter->space) : nullptr) {
        const AllocatorOutcome& recorded = owner->history.recorded;
        const std::optional<std::uint64_t> totalBytes = catalog.space(counter->space)->capacityBytes;
        if (!totalBytes || recorded.failures + recorded.retries > 0) return;
        owner->history.capacityBytes =
            *totalBytes - std::min(*totalBytes, counter->value - std::min(counter->value, owner->reservedBytes));
    }
    // What the allocator has held, it could get.
    for (auto& [space, each] : gpus_) {
        RequestHistory& history = each.history;
        if (history.capacityBytes && history.recorded.failures == 0)
            history.capacityBytes = std::max(*history.capacityBytes, history.recorded.peakReservedBytes);
    }
}

void RequestLog::add(Gpu& gpu, const MemoryRequest& request, const SpaceUsage& after) const {
    gpu.history.requests.push_back(request);
    noteLevel(gpu, after);
    if (gpu.history.requests.size() > std::max(mostRequests_, 4 * gpu.carriedBlocks))
        gpu.carriedBlocks = forgetOlderHalf(gpu.history);
}

void RequestLog::noteLevel(Gpu& gpu, const SpaceUsage& usage) {
    std::vector<AllocatorOutcome::Level>& levels = gpu.history.recorded.levels;
    const std::size_t newest = gpu.history.requests.size() - 1;
    if (newest / gpu.requestsPerLevel >= AllocatorOutcome::mostLevels) {
        levels.resize(AllocatorOutcome::mostLevels);
        for (std::size_t index = 0; index < levels.size() / 2; ++index)
            (levels[index] = levels[2 * index]).raiseTo(levels[2 * index + 1]);
        levels.resize(levels.size() / 2);
        gpu.requestsPerLevel *= 2;
    }
    levels.resize(gpu.history.recorded.levelCount = newest / gpu.requestsPerLevel + 1);
    levels.back().raiseTo({usage.allocatedBytes, usage.reservedBytes});
}

void RequestLog::noteReleasedPools(Gpu& gpu, const Event& event) {
    std::deque<MemoryRequest>& requests = gpu.history.requests;
    for (const std::uint32_t lane : gpu.history.lanes.lanesReleasedBy(event)) {
        // The pool had lost its owner before the emptying of the cache that shows this.
        const bool isEmptying = !requests.empty() && requests.back().kind == RequestKind::EmptyCache;
        requests.insert(requests.end() - (isEmptying ? 1 : 0), {.lane = lane, .kind = RequestKind::ReleasePool});
    }
}

RequestLog::Gpu* RequestLog::gpu(SpaceId space) {
    const auto found = gpus_.find(space);
    return found == gpus_.end() ? nullptr : &found->second;
}

const RequestHistory* RequestLog::of(SpaceId space) const {
    const auto found = gpus_.find(space);
    return found == gpus_.end() ? nullptr : &found->second.history;
}

std::vector<SpaceId> RequestLog::spaces() const {
    std::vector<SpaceId> ids;
    ids.reserve(gpus_.size());
    for (const auto& [space, each] : gpus_) {
        if (!each.history.isUncached) ids.push_back(space);
    }
    return ids;
}

}  // namespace loaderscope::inline findings
