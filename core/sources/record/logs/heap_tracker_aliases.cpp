#include "core/sources/record/logs/heap_tracker.h"
#include "core/sources/record/logs/log_fields.h"

namespace loaderscope::inline sources {

void HeapTracker::note(const logged::AliasMade& what, const CallContext& now) {
    areBlocksInDoubt_ |= what.isHeapBypassed;
    beginAlias(what.storage, {.address = what.address, .bytes = what.bytes, .made = now}, what.batch);
}

void HeapTracker::note(const logged::AliasOrphaned& what, const CallContext& now) {
    // One that is not known was made before a fork.
    if (!aliases_.contains(what.storage))
        beginAlias(what.storage, {.address = what.blockAddress, .bytes = what.blockBytes, .made = {now.stamp}}, {});
    orphanAlias(aliases_.at(what.storage), what.blockAddress, what.blockBytes, now);
}

void HeapTracker::note(const logged::AliasUsed& what, const CallContext& now) {
    const auto found = aliases_.find(what.storage);
    if (found == aliases_.end()) return;
    const Alias& alias = found->second;
    context_.emit({now.stamp},
                  event::NoticeGiven{"freed memory was used through a tensor, which was given a copy of it, "
                                     "so this run's results may be better than an unrecorded run's; "
                                     "--no-guard turns that off"});
    context_.emit(now, event::AccessRefused{alias.block, alias.object, alias.address + what.offsetBytes, alias.bytes,
                                            what.isWrite});
}

void HeapTracker::note(const logged::AliasEnded& what, const CallContext& now) {
    if (const auto ended = aliases_.extract(what.storage))
        context_.emit({now.stamp}, event::ObjectDestroyed{ended.mapped().object});
}

void HeapTracker::beginAlias(std::uint64_t storage, Alias alias, BatchId batch) {
    const CallContext& now = alias.made;
    const bool wrapsArray = now.stack && now.stack->wrapsArray;
    alias.object = context_.newNode();
    context_.emit(now, event::ObjectCreated{.object = alias.object,
                                            .role = Role::View,
                                            .type = wrapsArray ? "from_numpy tensor" : "from_blob tensor",
                                            .batch = batch});
    if (const auto found = holding(alias.address); found != blocks_.end()) {
        const event::Allocated& block = found->second.allocation;
        alias.block = block.block;
        context_.emit(now, event::Linked{alias.object, alias.block, wrapsArray ? Relation::Shares : Relation::Borrows});
        if (!areBlocksInDoubt_ && block.family != AllocatorFamily::Mapping &&
            alias.address - block.address + alias.bytes > block.bytes)
            context_.emit(now, event::AccessRefused{alias.block, alias.object, alias.address, alias.bytes});
    }
    aliases_.insert_or_assign(storage, alias);
}

void HeapTracker::orphanAlias(Alias& alias, std::uint64_t blockAddress, std::uint64_t blockBytes,
                              const CallContext& now) {
    if (alias.block != NodeId::None) return;
    // The block was too small to be recorded, so its release will not be either.
    const bool isKnown = blocks_.contains(blockAddress);
    const auto entry = isKnown ? blocks_.find(blockAddress)
                               : allocate({.space = SpaceId{LS_LOG_HOST_SPACE},
                                           .address = blockAddress,
                                           .bytes = blockBytes,
                                           .requestedBytes = blockBytes},
                                          {now.stamp});
    alias.block = entry->second.allocation.block;
    context_.emit({now.stamp, alias.made.stack}, event::Linked{alias.object, alias.block, Relation::Borrows});
    if (!isKnown) release(entry, AllocatorFamily::Unknown, 0, now);
}

}  // namespace loaderscope::inline sources
