#include "core/sources/record/gpu/gpu_translator.h"

#include "core/sources/record/gpu/address_ranges.h"
#include "core/sources/record/logs/log_fields.h"

#include <fmt/format.h>

#include <utility>

namespace loaderscope::inline sources {
namespace {

/// Traces have no name for bfloat16, which is by far the commonest of the types that they lack.
std::uint64_t bytesOfField(const event::TensorDescribed& tensor) {
    return byteCount(tensor.shape, tensor.dtype == DType::None ? DType::Float16 : tensor.dtype).value_or(0);
}

}  // namespace

void GpuTranslator::note(const logged::GpuSeen& what, const CallContext&) {
    Device& device = devices_[what.device];
    device.description = {.kind = SpaceKind::Gpu,
                          .name = fmt::format("GPU {}", what.device),
                          .capacityBytes = what.totalBytes,
                          .uuid = what.uuid};
    device.hasPyTorch = what.hasPytorch;
}

void GpuTranslator::note(const logged::GpuSettingsChanged& what, const CallContext&) {
    settings_ = settings_.changedBy(what.options);
    collectsGarbage_ = what.options.find("garbage_collection_threshold") != std::string::npos;
    for (auto& [index, device] : devices_) {
        if (device.cached) device.cached->changeSettings(settings_);
    }
}

void GpuTranslator::note(const logged::GpuReserved& what, const CallContext& now) {
    SnapshotSegment segment;
    segment.address = what.address;
    segment.bytes = what.bytes;
    segment.expandable = what.isExpandable;
    segment.stream = what.stream;
    segment.privatePool = what.privatePool.value_or(0);
    if (Device* device = deviceAt(what.device)) cachedOn(*device, now.stamp).reserve(segment, now);
}

void GpuTranslator::note(const logged::GpuReleased& what, const CallContext& now) {
    // No refusal is seen with expandable segments, or under a memory fraction.
    using enum TorchAllocatorTracker::Reason;
    const auto reason = what.followsRefusal || (what.isInsideRequest && !collectsGarbage_) ? Retry
                        : what.isInsideRequest                                             ? GarbageCollection
                                                                                           : ProgramAsked;
    for (auto& [index, device] : devices_) {
        if (device.cached && device.cached->release(what.address, what.bytes, reason, now)) return;
    }
    // PyTorch also frees what it allocated while its cache was turned off.
    if (const auto block = blocks_.find(what.address);
        block != blocks_.end() && block->second.family != AllocatorFamily::Tensor)
        free(block, now);
}

void GpuTranslator::note(const logged::GpuAllocated& what, const CallContext& now) {
    Device* device = deviceAt(what.device);
    if (!device) return;
    makeRoomFor(what.address, what.bytes, now.stamp);
    const TorchAllocatorTracker::Request request{
        .bytes = what.requestedBytes, .stream = what.stream, .privatePool = what.privatePool};
    blocks_[what.address] = {cachedOn(*device, now.stamp).allocate(what.address, what.bytes, request, now), now.stack};
}

void GpuTranslator::note(const logged::GpuRefused& what, const CallContext& now) {
    if (Device* device = deviceAt(what.device))
        cachedOn(*device, now.stamp).fail({{}, what.bytes, what.deviceFreeBytes, fields_.inUse(), what.stream}, now);
}

void GpuTranslator::note(const logged::GpuFreed& what, const CallContext& now) {
    if (const auto block = blocks_.find(what.address); block == blocks_.end())
        pinned_.unpin(what.address, now);
    else if (what.isDeferred)
        context_.emit(now, event::FreeDeferred{block->second.block});
    else
        free(block, now);
}

void GpuTranslator::note(const logged::PinnedAllocated& what, const CallContext& now) {
    pinned_.allocate(what.address, what.requestedBytes, what.handle, now);
}

void GpuTranslator::note(const logged::PinnedFreed& what, const CallContext& now) {
    pinned_.free(what.handle, now);
}

void GpuTranslator::note(const logged::CudaAllocated& what, const CallContext& now) {
    Device* device = deviceAt(what.device);
    if (!device) return;
    const SpaceId space = uncachedOn(*device, what.isByPytorch, now.stamp);
    makeRoomFor(what.address, what.bytes, now.stamp);
    const event::Allocated block{.block = context_.newNode(),
                                 .space = space,
                                 .address = what.address,
                                 .bytes = what.bytes,
                                 .requestedBytes = what.bytes};
    blocks_[what.address] = {block, now.stack};
    context_.emit(now, block);
}

void GpuTranslator::note(const logged::CudaRefused& what, const CallContext& now) {
    Device* device = deviceAt(what.device);
    if (!device) return;
    const SpaceId space = uncachedOn(*device, what.isByPytorch, now.stamp);
    context_.emit(now, event::OutOfMemory{.space = space, .requestedBytes = what.bytes, .batch = fields_.inUse()});
}

void GpuTranslator::note(const logged::CudaPinned& what, const CallContext& now) {
    pinned_.pin(what.address, what.bytes, what.isSegment, now);
}

void GpuTranslator::note(const logged::CudaFreed& what, const CallContext& now) {
    note(logged::GpuFreed{what.address}, now);
}

void GpuTranslator::note(const logged::CudaReset& what, const CallContext& now) {
    const Device* device = deviceAt(what.device);
    for (auto block = blocks_.begin(); device && block != blocks_.end();)
        block = block->second.space == device->uncached ? free(block, now) : std::next(block);
}

void GpuTranslator::note(const logged::BatchNotPinned& what, const CallContext&) {
    whyPageable_ = what.why;
}

void GpuTranslator::note(const logged::CudaCopied& what, const CallContext& now) {
    constexpr std::uint64_t leastNotableBytes = 1 * MiB;
    event::Transferred copy{.bytes = what.bytes, .durationNs = what.durationNs, .pinned = what.isPinned};
    if (!std::exchange(hasCopied_, true)) context_.emit({}, event::SourceDeclared{.evidence = Evidence::Transfers});
    const BatchFields::Field* field = fields_.at(what.source, hostBlockAt(what.source));
    const auto target = rangeHolding(blocks_, what.target);
    Device* device = deviceAt(what.device);
    if (!device || (!field && copy.bytes < leastNotableBytes)) return;
    copy.space = target != blocks_.end() ? target->second.space
                 : device->cached        ? device->cached->space()
                                         : uncachedOn(*device, false, now.stamp);
    if (field) std::tie(copy.batch, copy.field) = std::tie(field->batch, field->name);
    // Where no batch has been seen, nothing says that the memory is not one.
    if (!copy.pinned && !whyPageable_.empty())
        copy.whyPageable = field ? whyPageable_ : "it was made in the loop, after any pinning";
    // A larger block may hold anything beside the field. Rounding adds up to 512 bytes where the request is not known.
    if (field && target != blocks_.end() &&
        target->second.requestedBytes < 2 * copy.bytes + AllocatorSettings::minBlockBytes)
        context_.emit({now.stamp}, event::BlockAssigned{target->second.block, field->batch});
    context_.emit(now, std::move(copy));
}

/// Null if the record that announced it was lost.
GpuTranslator::Device* GpuTranslator::deviceAt(std::uint32_t index) {
    const auto found = devices_.find(index);
    return found == devices_.end() ? nullptr : &found->second;
}

TorchAllocatorTracker& GpuTranslator::cachedOn(Device& device, const Stamp& stamp) {
    if (!device.cached) {
        context_.emit({}, event::SourceDeclared{.evidence = Evidence::GpuMemory});
        device.cached.emplace(context_, spaces_.claim(device.description, stamp.process), settings_);
    }
    return *device.cached;
}

SpaceId GpuTranslator::uncachedOn(Device& device, bool isByPyTorch, const Stamp& stamp) {
    if (device.uncached != SpaceId::None) return device.uncached;
    event::SpaceDeclared wanted = device.description;
    wanted.isUncached = true;
    if (device.cached || (device.hasPyTorch && !isByPyTorch)) wanted.name += " outside PyTorch";
    context_.emit({}, event::SourceDeclared{.evidence = Evidence::GpuMemory});
    return device.uncached = spaces_.claim(std::move(wanted), stamp.process).space;
}

/// A block in the way was freed by a call that could not be seen, or is the pool that PyTorch now cuts its blocks from.
void GpuTranslator::makeRoomFor(std::uint64_t address, std::uint64_t bytes, const Stamp& stamp) {
    auto block = rangeHolding(blocks_, address);
    if (block == blocks_.end()) block = blocks_.lower_bound(address);
    while (block != blocks_.end() && block->first < address + bytes) block = free(block, {stamp});
}

GpuTranslator::Blocks::iterator GpuTranslator::free(Blocks::iterator block, const CallContext& now) {
    context_.emit(now, event::Freed{.block = block->second.block, .family = block->second.family});
    for (auto& [index, device] : devices_) {
        if (device.cached && device.cached->space() == block->second.space) device.cached->noteFree();
    }
    return blocks_.erase(block);
}

NodeId GpuTranslator::hostBlockAt(std::uint64_t address) const {
    if (const event::Allocated* pinned = pinned_.holding(address)) return pinned->block;
    return heap_.blockAt(address);
}

void GpuTranslator::noteTensor(const event::TensorDescribed& tensor, const Stamp& stamp) {
    if (tensor.batch == BatchId::None || tensor.field.empty()) return;
    if (tensor.block != NodeId::None) return noteField(tensor.block, bytesOfField(tensor), tensor, stamp);
    for (const SamplePlacement& sample : tensor.samples) noteField(sample.block, sample.slotBytes, tensor, stamp);
}

void GpuTranslator::noteField(NodeId id, std::uint64_t bytes, const event::TensorDescribed& tensor,
                              const Stamp& stamp) {
    const std::optional<std::uint64_t> address = addressIn(id);
    if (!address) return;
    pinned_.assign(*address, bytes, tensor.batch, stamp);
    fields_.add(*address, {bytes, tensor.batch, tensor.field, hostBlockAt(*address)});
}

bool GpuTranslator::resolve(NodeId& block, std::uint64_t& offsetBytes) const {
    const std::optional<std::uint64_t> address = addressIn(block);
    if (!address) return false;
    const auto onGpu = rangeHolding(blocks_, *address);
    const event::Allocated* found = onGpu == blocks_.end() ? pinned_.holding(*address) : &onGpu->second;
    if (!found) return false;
    block = found->block;
    offsetBytes += *address - found->address;
    return true;
}

void GpuTranslator::listBlocks(LiveBlocks& blocks) const {
    for (const auto& [address, block] : blocks_) blocks.emplace_back(block, SpaceKind::Gpu, block.stack);
    for (const auto& [address, block] : pinned_.blocks()) blocks.emplace_back(block, SpaceKind::Pinned, nullptr);
}

void GpuTranslator::releaseAll(const Stamp& stamp) {
    while (!blocks_.empty()) free(blocks_.begin(), {stamp});
    for (auto& [index, device] : devices_) {
        if (device.cached) device.cached->releaseAll(stamp);
    }
    pinned_.releaseAll(stamp);
}

}  // namespace loaderscope::inline sources
