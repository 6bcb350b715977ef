#include "core/sources/record/gpu/torch_allocator_tracker.h"

#include <algorithm>
#include <utility>

namespace loaderscope::inline sources {

TorchAllocatorTracker::TorchAllocatorTracker(RecordingContext& context, event::SpaceDeclared space,
                                             const AllocatorSettings& settings)
    : context_(context), space_(std::move(space)),
      segments_({space_.space, [this] { return static_cast<SegmentId>(context_.newNode()); },
                 [this](Event event) {
                     event.stamp = now_.stamp;
                     event.stamp.stack = context_.stacks.idOf(now_.stack);
                     context_.out(std::move(event));
                 }}) {
    changeSettings(settings);
}

void TorchAllocatorTracker::changeSettings(const AllocatorSettings& settings) {
    if (std::exchange(settings_, settings) == settings) return;
    space_.allocatorSettings = settings.text();
    context_.emit({}, space_);
}

void TorchAllocatorTracker::reserve(SnapshotSegment segment, const CallContext& now) {
    if (segment.expandable && !settings_.expandable) {
        // The release parses its options where that cannot be seen.
        AllocatorSettings observed = settings_;
        observed.expandable = true;
        changeSettings(observed);
    }
    segment.small = settings_.isOfSmallPool(segment.bytes, segment.expandable);
    isEmptyingCache_ = false;
    now_ = now;
    if (heldChanges_.empty())
        segments_.add(segment);
    else
        heldChanges_.push_back({segment});
}

bool TorchAllocatorTracker::release(std::uint64_t address, std::uint64_t bytes, Reason reason, const CallContext& now) {
    const SegmentMap::Entry* segment = segments_.find(address);
    const bool isHeld = std::ranges::any_of(heldChanges_, [&](const Change& change) {
        return !change.isRelease && address - change.segment.address < change.segment.bytes;
    });
    if (!segment && !isHeld) return false;
    if (bytes == 0 && segment) bytes = segment->bytes;
    if (reason == Reason::Retry || isHeld) {
        heldChanges_.push_back({{address, bytes}, true});
        return true;
    }
    if (reason == Reason::ProgramAsked && !std::exchange(isEmptyingCache_, true))
        context_.emit(now, event::CacheReleased{space()});
    now_ = now;
    segments_.remove(address, bytes);
    return true;
}

void TorchAllocatorTracker::finishRequest(std::uint64_t bytes, const CallContext& now) {
    isEmptyingCache_ = false;
    if (heldChanges_.empty()) return;
    context_.emit(now, event::CacheReleased{space(), settings_.roundedSize(bytes)});
    now_ = now;
    for (const Change& change : std::exchange(heldChanges_, {})) {
        if (change.isRelease)
            segments_.remove(change.segment.address, change.segment.bytes);
        else
            segments_.add(change.segment);
    }
}

void TorchAllocatorTracker::noteWhatIsUnknown(const Request& request, bool isInSegment) {
    if ((!request.bytes && !space_.lacksRequests) || (!request.privatePool && !space_.lacksPools)) {
        space_.lacksRequests |= !request.bytes;
        space_.lacksPools |= !request.privatePool;
        context_.emit({}, space_);
    }
    if (isInSegment || std::exchange(lacksSegments_, true)) return;
    context_.emit({}, event::NoticeGiven{"this build of PyTorch does not tell which pages its allocator maps, so only "
                                         "the live blocks of " +
                                         space_.name + " count as reserved"});
}

event::Allocated TorchAllocatorTracker::allocate(std::uint64_t address, std::uint64_t bytes, const Request& request,
                                                 const CallContext& now) {
    finishRequest(request.bytes.value_or(bytes), now);
    const SegmentMap::Entry* segment = segments_.find(address);
    noteWhatIsUnknown(request, segment != nullptr);
    const event::Allocated block{.block = context_.newNode(),
                                 .space = space(),
                                 .segment = segment ? segment->id : SegmentId::None,
                                 .address = address,
                                 .bytes = bytes,
                                 .requestedBytes = request.bytes.value_or(bytes),
                                 .stream = request.stream,
                                 .family = AllocatorFamily::Tensor};
    context_.emit(now, block);
    return block;
}

void TorchAllocatorTracker::fail(event::OutOfMemory failure, const CallContext& now) {
    finishRequest(failure.requestedBytes, now);
    failure.space = space();
    context_.emit(now, failure);
}

void TorchAllocatorTracker::releaseAll(const Stamp& stamp) {
    now_ = {stamp};
    heldChanges_.clear();
    segments_.remove(0, UINT64_MAX);
}

}  // namespace loaderscope::inline sources
