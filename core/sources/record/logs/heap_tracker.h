#pragma once

#include "core/base/map_shortcuts.h"
#include "core/sources/record/census/live_blocks.h"
#include "core/sources/record/recording_context.h"
#include "core/trace/events/log_records.h"

namespace loaderscope::inline sources {

/// Turns one process's allocations, releases and aliases, which its log knows by address, into events about blocks.
class HeapTracker {
public:
    /// A block that is counted in another space for a while.
    struct Loan {
        event::Allocated allocation;
        const KnownStack* stack = nullptr;
    };

    explicit HeapTracker(RecordingContext& context) : context_(context) {}

    void note(const logged::HeapAllocated& what, const CallContext& now);
    void note(const logged::HeapFreed& what, const CallContext& now);
    void note(const logged::Unmapped& what, const CallContext& now);
    void note(const logged::AliasMade& what, const CallContext& now);
    void note(const logged::AliasOrphaned& what, const CallContext& now);
    void note(const logged::AliasUsed& what, const CallContext& now);
    void note(const logged::AliasEnded& what, const CallContext& now);
    /// Replaces an id that stands for an address with its block's, or None, and adds the address's offset in that.
    void resolve(NodeId& block, std::uint64_t& offsetBytes) const;
    /// None if no block holds the address.
    NodeId blockAt(std::uint64_t address) const;
    /// Gives up the block that those bytes are, apart from the rest of their first and last page.
    std::optional<Loan> lend(std::uint64_t address, std::uint64_t bytes, const Stamp& stamp);
    void takeBack(const Loan& loan, const Stamp& stamp) { allocate(loan.allocation, {stamp, loan.stack}); }
    /// Those of at least a page.
    void listBlocks(LiveBlocks& blocks) const;
    /// The process has ended, and its memory with it.
    void releaseAll(const Stamp& stamp);

private:
    struct Block {
        event::Allocated allocation;
        CallContext allocated;
        NodeId owner{};
    };
    struct Tombstone {
        Block block;
        CallContext freed;
    };
    struct Alias {
        NodeId object{};
        NodeId block{};
        std::uint64_t address = 0;
        std::uint64_t bytes = 0;
        CallContext made;
    };
    using Blocks = std::map<std::uint64_t, Block>;

    Blocks::const_iterator holding(std::uint64_t address) const;
    Tombstone& tombstoneFor(std::uint64_t address);

    Blocks::iterator allocate(event::Allocated allocation, const CallContext& now);
    void release(Blocks::const_iterator block, AllocatorFamily family, std::uint64_t offsetBytes,
                 const CallContext& now);
    void noteRelease(std::uint64_t address, AllocatorFamily family, AllocatorFamily held, ls_block_state verdict,
                     const CallContext& now);
    void releaseAgain(Tombstone dead, AllocatorFamily family, const CallContext& now);
    void unmap(std::uint64_t address, std::uint64_t bytes, std::uint64_t movedTo, std::uint64_t movedBytes,
               const CallContext& now);
    NodeId inferOwner(const std::string& type, NodeId block, const CallContext& now);

    void beginAlias(std::uint64_t storage, Alias alias, BatchId batch);
    void orphanAlias(Alias& alias, std::uint64_t blockAddress, std::uint64_t blockBytes, const CallContext& now);

    RecordingContext& context_;
    Blocks blocks_;
    MapShortcuts<Blocks> shortcuts_;
    std::vector<Tombstone> tombstones_;                 ///< By a hash of the address; the newest wins.
    std::unordered_map<std::uint64_t, Alias> aliases_;  ///< By the address of the storage object.
    NodeId lastOffender_{};
    /// Some may have been released unseen, so a tensor that does not fit one may well be over another.
    bool areBlocksInDoubt_ = false;
};

}  // namespace loaderscope::inline sources
