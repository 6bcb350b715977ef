#include "core/sources/record/logs/heap_tracker.h"

#include "core/sources/record/logs/log_fields.h"

#include <unistd.h>

namespace loaderscope::inline sources {
namespace {

event::Allocated heapBlockAt(std::uint64_t address, std::uint64_t bytes, AllocatorFamily family) {
    return {.space = SpaceId{LS_LOG_HOST_SPACE},
            .address = address,
            .bytes = bytes,
            .requestedBytes = bytes,
            .family = family};
}

bool contradicts(const event::Allocated& block, std::uint64_t address, AllocatorFamily held) {
    if (block.family == AllocatorFamily::Mapping || block.family == AllocatorFamily::Unknown) return false;
    const AllocatorFamily family = block.family == AllocatorFamily::Tensor ? AllocatorFamily::Malloc : block.family;
    return block.address != address || family != held;
}

const KnownFrame* siteOf(const CallContext& where) {
    return where.stack ? where.stack->site : nullptr;
}

}  // namespace

void HeapTracker::note(const logged::HeapAllocated& what, const CallContext& now) {
    const bool isTensors = what.family == AllocatorFamily::Malloc && now.stack && now.stack->allocatesTensor;
    event::Allocated allocation =
        heapBlockAt(what.address, what.bytes, isTensors ? AllocatorFamily::Tensor : what.family);
    if (what.isShared) allocation.space = SpaceId{LS_LOG_SHARED_SPACE};
    allocation.batch = what.batch;
    allocation.sample = what.sample;
    allocate(allocation, now);
}

void HeapTracker::note(const logged::HeapFreed& what, const CallContext& now) {
    const auto priorState = static_cast<ls_block_state>(std::min<std::uint32_t>(what.priorState, LS_LOG_WAS_UNKNOWN));
    noteRelease(what.address, what.family, what.allocatedWith, priorState, now);
}

void HeapTracker::note(const logged::Unmapped& what, const CallContext& now) {
    unmap(what.address, what.bytes, what.movedTo, what.movedBytes, now);
}

HeapTracker::Blocks::const_iterator HeapTracker::holding(std::uint64_t address) const {
    if (const auto newest = shortcuts_.newestWith(address)) return *newest;
    auto found = blocks_.upper_bound(address);
    if (found == blocks_.begin()) return blocks_.end();
    --found;
    return address == found->first || address - found->first < found->second.allocation.bytes ? found : blocks_.end();
}

void HeapTracker::resolve(NodeId& block, std::uint64_t& offsetBytes) const {
    const std::optional<std::uint64_t> address = addressIn(block);
    if (!address) return;
    const auto found = holding(*address);
    block = found == blocks_.end() ? NodeId::None : found->second.allocation.block;
    if (found != blocks_.end()) offsetBytes += *address - found->first;
}

NodeId HeapTracker::blockAt(std::uint64_t address) const {
    const auto found = holding(address);
    return found == blocks_.end() ? NodeId::None : found->second.allocation.block;
}

std::optional<HeapTracker::Loan> HeapTracker::lend(std::uint64_t address, std::uint64_t bytes, const Stamp& stamp) {
    const auto found = holding(address);
    if (found == blocks_.end() || found->second.allocation.bytes > bytes + 2 * ::getpagesize()) return std::nullopt;
    const Loan loan{found->second.allocation, found->second.allocated.stack};
    release(found, AllocatorFamily::Unknown, 0, {stamp});
    return loan;
}

HeapTracker::Tombstone& HeapTracker::tombstoneFor(std::uint64_t address) {
    constexpr unsigned bits = 12;
    if (tombstones_.empty()) tombstones_.resize(1U << bits);
    return tombstones_[(address * 0x9e3779b97f4a7c15U) >> (64 - bits)];
}

NodeId HeapTracker::inferOwner(const std::string& type, NodeId block, const CallContext& now) {
    const NodeId owner = context_.newNode();
    context_.emit(now, event::ObjectCreated{.object = owner, .type = type, .inferred = true});
    context_.emit(now, event::Linked{owner, block, Relation::Owns, true});
    return owner;
}

HeapTracker::Blocks::iterator HeapTracker::allocate(event::Allocated allocation, const CallContext& now) {
    // A block in the way was released by a call that could not be seen.
    auto next = blocks_.lower_bound(allocation.address);
    while (next != blocks_.end() &&
           next->first - allocation.address <= std::max<std::uint64_t>(allocation.bytes, 1) - 1)
        release(next++, AllocatorFamily::Unknown, 0, {now.stamp});

    allocation.block = context_.newNode();
    context_.emit(now, allocation);
    const auto entry =
        shortcuts_.insert(blocks_, next, allocation.address, [&](Block& block) { block = {allocation, now}; });
    if (now.stack && !now.stack->constructedType.empty())
        entry->second.owner = inferOwner(now.stack->constructedType, allocation.block, now);
    return entry;
}

void HeapTracker::release(Blocks::const_iterator entry, AllocatorFamily family, std::uint64_t offsetBytes,
                          const CallContext& now) {
    const Block& block = entry->second;
    const bool byOwner = now.stack && !now.stack->destroyedType.empty();
    context_.emit(now, event::Freed{block.allocation.block, byOwner ? block.owner : NodeId::None, family, offsetBytes});
    if (block.owner != NodeId::None) context_.emit(now, event::ObjectDestroyed{block.owner});
    if (family != AllocatorFamily::Unknown) tombstoneFor(entry->first) = {block, now};
    shortcuts_.erase(blocks_, entry);
}

void HeapTracker::noteRelease(std::uint64_t address, AllocatorFamily family, AllocatorFamily held,
                              ls_block_state verdict, const CallContext& now) {
    auto live = holding(address);
    // The process knew better what began there, so that block was released by a call or a record that was missed.
    if (live != blocks_.end() && (verdict == LS_LOG_WAS_RECORDED || verdict == LS_LOG_WAS_SMALL) &&
        contradicts(live->second.allocation, address, held)) {
        release(std::exchange(live, blocks_.end()), AllocatorFamily::Unknown, 0, {now.stamp});
    }
    const Tombstone& last = tombstoneFor(address);
    const bool isSound = verdict == LS_LOG_WAS_RECORDED && held == family;
    const bool isRemembered = !isSound && last.block.allocation.address == address;
    // The address was handed out again between the two frees, so the stale one hits the new block.
    const bool isStale = held != family && isRemembered && last.block.allocation.family == family && siteOf(now) &&
                         siteOf(now) == siteOf(last.freed);
    if (isStale || (verdict == LS_LOG_WAS_FREED_RECORDED && isRemembered && live == blocks_.end())) {
        releaseAgain(last, family, now);
    } else if (live != blocks_.end()) {
        // A mapping may be some allocator's pool, and holds no block of its own.
        if (live->second.allocation.family != AllocatorFamily::Mapping)
            release(live, family, address - live->first, now);
    } else if (verdict == LS_LOG_WAS_FREED_RECORDED || verdict == LS_LOG_WAS_FREED_SMALL) {
        Tombstone unknown{{heapBlockAt(address, 0, held), {now.stamp}}, {now.stamp}};
        unknown.block.allocation.block = context_.newNode();
        releaseAgain(unknown, family, now);
    } else if (verdict != LS_LOG_WAS_UNKNOWN && held != family) {
        // Too small to be recorded, or allocated before a fork.
        release(allocate(heapBlockAt(address, 0, held), {now.stamp}), family, 0, now);
    }
}

void HeapTracker::releaseAgain(Tombstone dead, AllocatorFamily family, const CallContext& now) {
    const auto since = [&](const CallContext& then) {
        return static_cast<std::uint64_t>(now.stamp.timeNs - then.stamp.timeNs);
    };
    event::BlockRecalled recalled{dead.block.allocation, context_.stacks.idOf(dead.block.allocated.stack),
                                  since(dead.block.allocated), context_.stacks.idOf(dead.freed.stack),
                                  since(dead.freed)};
    if (dead.freed.stack && !dead.freed.stack->destroyedType.empty()) {
        recalled.by = {.object = dead.block.owner != NodeId::None ? dead.block.owner : context_.newNode(),
                       .type = dead.freed.stack->destroyedType,
                       .inferred = true};
    }
    // Each offender outlives its free, as it does if the allocator aborts there.
    if (lastOffender_ != NodeId::None) context_.emit({now.stamp}, event::ObjectDestroyed{lastOffender_});
    context_.emit({now.stamp}, std::move(recalled));
    const NodeId block = dead.block.allocation.block;
    const bool byOwner = now.stack && !now.stack->destroyedType.empty();
    lastOffender_ = byOwner ? inferOwner(now.stack->destroyedType, block, now) : NodeId::None;
    context_.emit(now, event::Freed{block, lastOffender_, family});
}

void HeapTracker::unmap(std::uint64_t address, std::uint64_t bytes, std::uint64_t movedTo, std::uint64_t movedBytes,
                        const CallContext& now) {
    std::vector<Block> remains;
    const auto keep = [&](Block part, std::uint64_t start, std::uint64_t length) {
        part.allocation.address = start;
        part.allocation.bytes = part.allocation.requestedBytes = length;
        remains.push_back(part);
    };
    const std::uint64_t pageMask = static_cast<std::uint64_t>(::getpagesize()) - 1;
    const std::uint64_t end = (address + bytes + pageMask) & ~pageMask;
    auto next = holding(address);
    if (next == blocks_.end()) next = blocks_.lower_bound(address);
    while (next != blocks_.end() && next->first < end) {
        const auto entry = next++;
        const Block& block = entry->second;
        if (block.allocation.family != AllocatorFamily::Mapping) continue;
        const std::uint64_t blockEnd = entry->first + block.allocation.bytes;
        if (entry->first < address) keep(block, entry->first, address - entry->first);
        if (blockEnd > end) keep(block, end, blockEnd - end);
        if (movedBytes > 0) keep(block, movedTo, std::exchange(movedBytes, 0));
        release(entry, AllocatorFamily::Mapping, 0, now);
    }
    for (const Block& part : remains) allocate(part.allocation, {now.stamp, part.allocated.stack});
}

void HeapTracker::listBlocks(LiveBlocks& blocks) const {
    constexpr std::uint64_t leastBytes = 4096;
    for (const auto& [address, block] : blocks_) {
        const bool isShared = block.allocation.space == SpaceId{LS_LOG_SHARED_SPACE};
        if (block.allocation.bytes >= leastBytes)
            blocks.emplace_back(block.allocation, isShared ? SpaceKind::Shared : SpaceKind::Host,
                                block.allocated.stack);
    }
}

void HeapTracker::releaseAll(const Stamp& stamp) {
    for (const auto& [storage, alias] : std::exchange(aliases_, {}))
        context_.emit({stamp}, event::ObjectDestroyed{alias.object});
    while (!blocks_.empty()) release(blocks_.begin(), AllocatorFamily::Unknown, 0, {stamp});
}

}  // namespace loaderscope::inline sources
