#include "core/sources/record/gpu/pinned_tracker.h"

#include "core/sources/record/gpu/address_ranges.h"

namespace loaderscope::inline sources {

void PinnedTracker::pin(std::uint64_t address, std::uint64_t bytes, bool isSegment, const CallContext& now) {
    // What lay there was released by a call that could not be seen.
    unpin(address, {now.stamp});
    Pages& pages = pages_[address] = {.bytes = bytes, .loan = heap_.lend(address, bytes, now.stamp)};
    if (!isSegment) return addBlock({.address = address, .bytes = bytes, .requestedBytes = bytes}, now);
    pages.segment = static_cast<SegmentId>(context_.newNode());
    context_.emit(now, event::SegmentMapped{pages.segment, spaces_.pinned(), address, bytes});
}

void PinnedTracker::unpin(std::uint64_t address, const CallContext& now) {
    const auto entry = pages_.extract(address);
    if (!entry) return;
    const Pages& pages = entry.mapped();
    for (auto block = blocks_.lower_bound(address); block != blocks_.end() && block->first - address < pages.bytes;)
        freeBlock((block++)->first, now);
    if (pages.segment != SegmentId::None) context_.emit(now, event::SegmentUnmapped{pages.segment});
    if (pages.loan) heap_.takeBack(*pages.loan, now.stamp);
}

void PinnedTracker::allocate(std::uint64_t address, std::uint64_t requestedBytes, std::uint64_t handle,
                             const CallContext& now) {
    event::Allocated block{.address = address,
                           .bytes = requestedBytes,
                           .requestedBytes = requestedBytes,
                           .family = AllocatorFamily::Tensor};
    if (const auto pages = rangeHolding(pages_, address); pages != pages_.end()) {
        block.segment = pages->second.segment;
        // A block is a whole segment, unless one large segment was reserved for them all.
        if (pages->first == address && pages->second.bytes / 2 < requestedBytes) block.bytes = pages->second.bytes;
    }
    freeBlock(address, {now.stamp});
    addressOfHandle_[handle] = address;
    addBlock(block, now);
}

void PinnedTracker::free(std::uint64_t handle, const CallContext& now) {
    if (const auto address = addressOfHandle_.extract(handle)) freeBlock(address.mapped(), now);
}

void PinnedTracker::releaseAll(const Stamp& stamp) {
    while (!pages_.empty()) unpin(pages_.begin()->first, {stamp});
    while (!blocks_.empty()) freeBlock(blocks_.begin()->first, {stamp});
}

const event::Allocated* PinnedTracker::holding(std::uint64_t address) const {
    const auto block = rangeHolding(blocks_, address);
    return block == blocks_.end() ? nullptr : &block->second;
}

void PinnedTracker::assign(std::uint64_t address, std::uint64_t fieldBytes, BatchId batch, const Stamp& stamp) {
    const auto found = blocks_.find(address);
    if (found == blocks_.end()) return;
    event::Allocated& block = found->second;
    // A dataset that was pinned whole, or a ring of buffers, belongs to no one batch.
    if (block.family != AllocatorFamily::Tensor || block.batch != BatchId::None || fieldBytes < block.requestedBytes)
        return;
    block.batch = batch;
    context_.emit({stamp}, event::BlockAssigned{block.block, batch});
}

void PinnedTracker::addBlock(event::Allocated block, const CallContext& now) {
    block.block = context_.newNode();
    block.space = spaces_.pinned();
    context_.emit(now, blocks_[block.address] = block);
}

void PinnedTracker::freeBlock(std::uint64_t address, const CallContext& now) {
    if (const auto block = blocks_.extract(address))
        context_.emit(now, event::Freed{.block = block.mapped().block, .family = block.mapped().family});
}

}  // namespace loaderscope::inline sources
