#include "core/record/gpu/gpu_translator.h"

#include "core/record/gpu/address_ranges.h"
#include "core/record/log_fields.h"

#include <fmt/format.h>

#include <utility>

namespace loaderscope {
namespace {

/// Traces have no name for bfloat16, which is by far the commonest of the types that they lack.
std::uint64_t bytesOfField(const event::TensorDescribed& tensor) {
    return byteCount(tensor.shape, tensor.dtype == DType::None ? DType::Float16 : tensor.dtype).value_or(0);
}

}  // namespace

bool GpuTranslator::translate(const LogRecord& record, const Occasion& now) {
    switch (record.header.kind) {
    case LS_LOG_GPU_SEEN: return readDevice(record);
    case LS_LOG_GPU_SETTINGS: return readSettings(record);
    case LS_LOG_GPU_RESERVED:
    case LS_LOG_GPU_RELEASED: return readSegmentChange(record, now);
    case LS_LOG_GPU_ALLOCATED:
    case LS_LOG_GPU_FAILED: return readRequest(record, now);
    case LS_LOG_CUDA_ALLOCATED:
    case LS_LOG_CUDA_REFUSED: return readUncachedRequest(record, now);
    case LS_LOG_GPU_FREED:
    case LS_LOG_CUDA_FREED:
    case LS_LOG_CUDA_RESET: return readFree(record, now);
    case LS_LOG_PINNED_ALLOCATED:
    case LS_LOG_PINNED_FREED:
    case LS_LOG_CUDA_PINNED: return readPinning(record, now);
    case LS_LOG_CUDA_COPIED: return readCopy(record, now);
    case LS_LOG_BATCH_UNPINNED: return readLogFields(record, whyPageable_);
    default: return false;
    }
}

bool GpuTranslator::readDevice(const LogRecord& record) {
    std::uint32_t index = 0;
    bool hasPyTorch = false;
    event::SpaceDeclared description{.kind = SpaceKind::Gpu};
    if (!readLogFields(record, index, hasPyTorch, description.uuid, description.capacityBytes)) return false;
    description.name = fmt::format("GPU {}", index);
    Device& device = devices_[index];
    device.description = std::move(description);
    device.hasPyTorch = hasPyTorch;
    return true;
}

bool GpuTranslator::readSettings(const LogRecord& record) {
    std::string options;
    if (!readLogFields(record, options)) return false;
    settings_ = settings_.changedBy(options);
    collectsGarbage_ = options.find("garbage_collection_threshold") != std::string::npos;
    for (auto& [index, device] : devices_) {
        if (device.cached) device.cached->changeSettings(settings_);
    }
    return true;
}

bool GpuTranslator::readSegmentChange(const LogRecord& record, const Occasion& now) {
    SnapshotSegment segment;
    if (record.header.kind == LS_LOG_GPU_RELEASED) {
        bool isInsideRequest = false;
        bool followsRefusal = false;
        if (!readLogFields(record, segment.address, segment.bytes, isInsideRequest, followsRefusal)) return false;
        // No refusal is seen with expandable segments, or under a memory fraction.
        using enum CachingLedger::Reason;
        const auto reason = followsRefusal || (isInsideRequest && !collectsGarbage_) ? Retry
                            : isInsideRequest                                        ? GarbageCollection
                                                                                     : ProgramAsked;
        for (auto& [index, device] : devices_) {
            if (device.cached && device.cached->release(segment.address, segment.bytes, reason, now)) return true;
        }
        // PyTorch also frees what it allocated while its cache was turned off.
        if (const auto block = blocks_.find(segment.address);
            block != blocks_.end() && block->second.family != AllocatorFamily::Tensor)
            free(block, now);
        return true;
    }
    std::uint32_t index = 0;
    std::optional<std::uint64_t> privatePool;
    if (!readLogFields(record, index, segment.address, segment.bytes, segment.expandable, segment.stream, privatePool))
        return false;
    segment.privatePool = privatePool.value_or(0);
    if (Device* device = deviceAt(index)) cachedOn(*device, now.stamp).reserve(segment, now);
    return true;
}

bool GpuTranslator::readRequest(const LogRecord& record, const Occasion& now) {
    std::uint32_t index = 0;
    if (record.header.kind == LS_LOG_GPU_FAILED) {
        event::OutOfMemory failure{.batch = fields_.inUse()};
        if (!readLogFields(record, index, failure.requestedBytes, failure.deviceFreeBytes, failure.stream))
            return false;
        if (Device* device = deviceAt(index)) cachedOn(*device, now.stamp).fail(failure, now);
        return true;
    }
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    CachingLedger::Request request;
    if (!readLogFields(record, index, address, bytes, request.bytes, request.stream, request.privatePool)) return false;
    if (Device* device = deviceAt(index)) {
        makeRoomFor(address, bytes, now.stamp);
        blocks_[address] = cachedOn(*device, now.stamp).allocate(address, bytes, request, now);
    }
    return true;
}

bool GpuTranslator::readUncachedRequest(const LogRecord& record, const Occasion& now) {
    const bool isRefused = record.header.kind == LS_LOG_CUDA_REFUSED;
    std::uint32_t index = 0;
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    bool isByPyTorch = false;
    if (isRefused ? !readLogFields(record, index, bytes, isByPyTorch)
                  : !readLogFields(record, index, address, bytes, isByPyTorch))
        return false;
    Device* device = deviceAt(index);
    if (!device) return true;
    const SpaceId space = uncachedOn(*device, isByPyTorch, now.stamp);
    if (isRefused) {
        context_.emit(now, event::OutOfMemory{.space = space, .requestedBytes = bytes, .batch = fields_.inUse()});
        return true;
    }
    makeRoomFor(address, bytes, now.stamp);
    context_.emit(
        now,
        blocks_[address] = {
            .block = context_.newNode(), .space = space, .address = address, .bytes = bytes, .requestedBytes = bytes});
    return true;
}

bool GpuTranslator::readFree(const LogRecord& record, const Occasion& now) {
    std::uint64_t subject = 0;
    bool isDeferred = false;
    if (!readLogFields(record, subject, isDeferred)) return false;
    if (record.header.kind == LS_LOG_CUDA_RESET) {
        const Device* device = deviceAt(static_cast<std::uint32_t>(subject));
        for (auto block = blocks_.begin(); device && block != blocks_.end();)
            block = block->second.space == device->uncached ? free(block, now) : std::next(block);
    } else if (const auto block = blocks_.find(subject); block == blocks_.end()) {
        pinned_.unpin(subject, now);
    } else if (isDeferred) {
        context_.emit(now, event::FreeDeferred{block->second.block});
    } else {
        free(block, now);
    }
    return true;
}

bool GpuTranslator::readPinning(const LogRecord& record, const Occasion& now) {
    std::uint64_t first = 0;
    std::uint64_t bytes = 0;
    std::uint64_t last = 0;
    if (!readLogFields(record, first, bytes, last)) return false;
    if (record.header.kind == LS_LOG_CUDA_PINNED) pinned_.pin(first, bytes, last != 0, now);
    if (record.header.kind == LS_LOG_PINNED_ALLOCATED) pinned_.allocate(first, bytes, last, now);
    if (record.header.kind == LS_LOG_PINNED_FREED) pinned_.free(first, now);
    return true;
}

bool GpuTranslator::readCopy(const LogRecord& record, const Occasion& now) {
    constexpr std::uint64_t leastNotableBytes = 1 * MiB;
    std::uint32_t index = 0;
    std::uint64_t to = 0;
    std::uint64_t from = 0;
    event::Transferred copy;
    if (!readLogFields(record, index, to, from, copy.bytes, copy.pinned, copy.durationNs)) return false;
    if (!std::exchange(hasCopied_, true)) context_.emit({}, event::SourceDeclared{.evidence = Evidence::Transfers});
    const BatchFields::Field* field = fields_.at(from, hostBlockAt(from));
    const auto target = rangeHolding(blocks_, to);
    Device* device = deviceAt(index);
    if (!device || (!field && copy.bytes < leastNotableBytes)) return true;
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
    return true;
}

/// Null if the record that announced it was lost.
GpuTranslator::Device* GpuTranslator::deviceAt(std::uint32_t index) {
    const auto found = devices_.find(index);
    return found == devices_.end() ? nullptr : &found->second;
}

CachingLedger& GpuTranslator::cachedOn(Device& device, const Stamp& stamp) {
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

GpuTranslator::Blocks::iterator GpuTranslator::free(Blocks::iterator block, const Occasion& now) {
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

void GpuTranslator::releaseAll(const Stamp& stamp) {
    while (!blocks_.empty()) free(blocks_.begin(), {stamp});
    for (auto& [index, device] : devices_) {
        if (device.cached) device.cached->releaseAll(stamp);
    }
    pinned_.releaseAll(stamp);
}

}  // namespace loaderscope
