#pragma once

#include "core/findings/owners/memory_account.h"

#include <set>

namespace loaderscope::inline views {

class History;

/// Who holds a run's memory at one state. It is good for as long as the run stays as it is.
struct CursorAccount {
    /// Whether there is anything to say of the run's owners, as there is of a recorded program or a snapshot.
    static bool isKnown(const History& history, const Catalog& catalog);

    CursorAccount(const History& history, const Catalog& catalog, const State& state);

    /// Null unless the block is alive and its owner known.
    const AccountOwner* ownerOf(NodeId block) const;
    MemoryRole roleOf(const BlockState& block) const;
    /// Absent where a block is better told by its line: it has no role, and no variables were searched.
    std::optional<MemoryRole> colouring(MemoryRole role) const {
        return role != MemoryRole::Unknown || hasVariables ? std::optional(role) : std::nullopt;
    }
    /// The live blocks of that owner, and of those under it.
    std::set<NodeId> blocksOf(const std::string& ownerKey) const;

    const Catalog* catalog;
    std::uint64_t censusVersion;
    bool hasVariables = false;
    BlockOwners blockOwners;
    MemoryAccount account;
};

}  // namespace loaderscope::inline views
