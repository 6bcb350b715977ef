#include "core/record/heap_ledger.h"
#include "core/record/log_fields.h"

namespace loaderscope {

bool HeapLedger::translateAlias(const LogRecord& record, const Occasion& now) {
    std::uint64_t storage = 0;
    std::uint64_t first = 0;
    std::uint64_t second = 0;
    BatchId batch{};
    bool areBlocksInDoubt = false;
    if (!readLogFields(record, storage, first, second, batch, areBlocksInDoubt)) return false;
    if (record.header.kind == LS_LOG_ALIASED) {
        areBlocksInDoubt_ |= areBlocksInDoubt;
        beginAlias(storage, {.address = first, .bytes = second, .made = now}, batch);
        return true;
    }
    auto found = aliases_.find(storage);
    if (found == aliases_.end()) {
        if (record.header.kind != LS_LOG_ALIAS_ORPHANED) return true;
        // It was made before a fork.
        beginAlias(storage, {.address = first, .bytes = second, .made = {now.stamp}}, {});
        found = aliases_.find(storage);
    }
    Alias& alias = found->second;
    if (record.header.kind == LS_LOG_ALIAS_ORPHANED) {
        orphanAlias(alias, first, second, now);
    } else if (record.header.kind == LS_LOG_ALIAS_USED) {
        context_.emit({now.stamp}, event::NoticeGiven{"freed memory was used through a tensor, which was given a copy "
                                                      "of it, so this run's results may be better than an unrecorded "
                                                      "run's; --no-guard turns that off"});
        context_.emit(now,
                      event::AccessRefused{alias.block, alias.object, alias.address + first, alias.bytes, second != 0});
    } else {
        context_.emit({now.stamp}, event::ObjectDestroyed{alias.object});
        aliases_.erase(found);
    }
    return true;
}

void HeapLedger::beginAlias(std::uint64_t storage, Alias alias, BatchId batch) {
    const Occasion& now = alias.made;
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

void HeapLedger::orphanAlias(Alias& alias, std::uint64_t blockAddress, std::uint64_t blockBytes, const Occasion& now) {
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

}  // namespace loaderscope
