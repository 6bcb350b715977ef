#include "core/engine/memory/allocator.h"

#include "core/base/units.h"
#include "core/engine/memory/caching_allocator.h"
#include "core/engine/memory/power_of_two_allocator.h"
#include "core/trace/events/activity.h"

#include <algorithm>
#include <fmt/format.h>

// AddressSanitizer knows nothing of blocks unless it is told which parts of a segment are in use.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, bytes) ((void)(address), (void)(bytes))
#define ASAN_UNPOISON_MEMORY_REGION(address, bytes) ((void)(address), (void)(bytes))
#endif

namespace loaderscope::inline engine {
namespace {

/// Ragged sizes leave behind segments that nothing fits again. A GPU keeps them until it is full, as PyTorch does; the
/// host has no such moment, so it keeps only this much.
std::uint64_t hostCacheLimit(const CacheStats& stats) {
    return stats.peakAllocatedBytes + stats.peakAllocatedBytes / 2 + 32 * MiB;
}

event::SpaceDeclared describeSpace(SpaceId space, SpaceKind kind, const DeviceInfo& device) {
    if (kind == SpaceKind::Pinned) {
        return {.space = space, .kind = kind, .name = "Pinned", .simulated = !device.locksPages()};
    }
    return {.space = space,
            .kind = kind,
            .name = device.name,
            .capacityBytes = device.capacityBytes,
            .simulated = device.kind == DeviceKind::SimulatedGpu,
            .uuid = device.uuid};
}

/// A fence that cannot be asked belongs to a device that has failed, and that does no more work.
bool hasEnded(Fence& fence) {
    const auto reached = fence.reached();
    if (!reached) reportUnreturnable(reached.error());
    return reached.value_or(true);
}

}  // namespace

Allocator::Allocator(SpaceKind kind, std::shared_ptr<Device> device, std::shared_ptr<EventSink> sink)
    : kind_(kind), device_(std::move(device)), sink_(std::move(sink)), space_(sink_->newId<SpaceId>()) {
    SegmentProvider& source = *this;
    if (kind_ == SpaceKind::Pinned) {
        cache_ = std::make_unique<PowerOfTwoAllocator>(source);
    } else {
        cache_ = std::make_unique<CachingAllocator>(source);
    }
    sink_->record(describeSpace(space_, kind_, device_->info()));
}

Allocator::~Allocator() {
    emptyCache();
}

Result<std::shared_ptr<Buffer>> Allocator::allocate(std::uint64_t bytes, const Stream* stream) {
    auto buffer = std::make_shared<Buffer>(shared_from_this(), std::span<std::byte>(), nullptr);
    if (bytes == 0) return buffer;
    if (kind_ == SpaceKind::Gpu && stream && &stream->device() == device_.get()) buffer->homeStream_ = stream->id();

    const std::lock_guard lock(mutex_);
    collectEndedFrees();
    const std::uint64_t segmentsBefore = cache_->stats().segmentsMapped;
    const auto block = cache_->allocate(bytes, buffer->homeStream_);
    if (!block) {
        return fail(block.error().kind == ErrorKind::OutOfMemory
                        ? reportOutOfMemory(bytes, buffer->homeStream_, block.error())
                        : block.error());
    }
    const MappedSegment& segment = segmentAt_.at(block->segmentAddress);
    buffer->id_ = sink_->newId<NodeId>();
    buffer->block_ = *block;
    buffer->bytes_ = {segment.mapping->data() + (block->address - block->segmentAddress), bytes};
    sink_->record(event::Allocated{.block = buffer->id_,
                                   .space = space_,
                                   .segment = segment.id,
                                   .address = block->address,
                                   .bytes = block->bytes,
                                   .requestedBytes = bytes,
                                   .stream = buffer->homeStream_,
                                   .family = AllocatorFamily::Tensor,
                                   .batch = currentActivity().batch,
                                   .sample = currentActivity().sample});
    if (kind_ == SpaceKind::Host) {
        ASAN_UNPOISON_MEMORY_REGION(buffer->data(), bytes);
        if (cache_->stats().segmentsMapped > segmentsBefore)
            cache_->releaseFreeSegments(hostCacheLimit(cache_->stats()));
    }
    return buffer;
}

void Allocator::free(Buffer& buffer) {
    const std::lock_guard lock(mutex_);
    sink_->record(event::Freed{.block = buffer.id_, .family = AllocatorFamily::Tensor});
    if (kind_ == SpaceKind::Host) ASAN_POISON_MEMORY_REGION(buffer.data(), buffer.sizeBytes());
    if (buffer.uses_.empty()) {
        cache_->free(buffer.block_);
    } else {
        pending_.push_back({buffer.block_, std::move(buffer.uses_)});
    }
}

void Allocator::collectEndedFrees() {
    for (PendingFree& pending : pending_) {
        std::erase_if(pending.uses, [](const Buffer::Use& use) { return hasEnded(*use.end); });
        if (pending.uses.empty()) cache_->free(pending.block);
    }
    std::erase_if(pending_, [](const PendingFree& pending) { return pending.uses.empty(); });
}

void Allocator::finishPendingFrees(std::uint64_t forRequestBytes) {
    if (forRequestBytes > 0) sink_->record(event::CacheReleased{space_, forRequestBytes});
    for (const PendingFree& pending : pending_) {
        for (const Buffer::Use& use : pending.uses) reportIfFailed(use.end->wait());
        cache_->free(pending.block);
    }
    pending_.clear();
}

void Allocator::emptyCache() {
    const std::lock_guard lock(mutex_);
    finishPendingFrees(0);
    cache_->releaseFreeSegments(0);
}

CacheStats Allocator::stats() const {
    const std::lock_guard lock(mutex_);
    return cache_->stats();
}

Result<std::uint64_t> Allocator::map(const SegmentRequest& request) {
    LS_ASSIGN(auto mapping,
              kind_ == SpaceKind::Pinned ? device_->mapPinned(request.bytes) : device_->map(request.bytes));
    if (kind_ == SpaceKind::Host) ASAN_POISON_MEMORY_REGION(mapping->data(), request.bytes);
    const std::uint64_t address = mapping->address();
    const auto id = sink_->newId<SegmentId>();
    segmentAt_.emplace(address, MappedSegment{id, request.bytes, std::move(mapping)});
    sink_->record(event::SegmentMapped{.segment = id,
                                       .space = space_,
                                       .address = address,
                                       .bytes = request.bytes,
                                       .stream = request.stream,
                                       .pool = std::string(request.pool)});
    return address;
}

void Allocator::unmap(std::uint64_t address) {
    const MappedSegment& segment = segmentAt_.at(address);
    if (kind_ == SpaceKind::Host) ASAN_UNPOISON_MEMORY_REGION(segment.mapping->data(), segment.bytes);
    // Recorded first, since another space may get the address as soon as it is given back.
    sink_->record(event::SegmentUnmapped{segment.id});
    segmentAt_.erase(address);
}

Error Allocator::reportOutOfMemory(std::uint64_t requestedBytes, std::uint64_t stream, const Error& refusal) {
    event::OutOfMemory event{
        .space = space_, .requestedBytes = requestedBytes, .batch = currentActivity().batch, .stream = stream};
    std::string reason = refusal.cause;
    if (const auto usage = device_->usage(); usage && kind_ == SpaceKind::Gpu) {
        event.deviceFreeBytes = usage->totalBytes - usage->usedBytes;
        reason += fmt::format("; the device holds {}", formatBytes(usage->totalBytes));
    }
    sink_->record(event);
    const CacheStats& stats = cache_->stats();
    return {.cause = fmt::format("out of memory on {} for a request of {}, with {} allocated and {} reserved: {}",
                                 describeSpace(space_, kind_, device_->info()).name, formatBytes(requestedBytes),
                                 formatBytes(stats.allocatedBytes), formatBytes(stats.reservedBytes), reason),
            .fix = "use smaller batches, or keep fewer of them alive at once",
            .kind = ErrorKind::OutOfMemory};
}

}  // namespace loaderscope::inline engine
