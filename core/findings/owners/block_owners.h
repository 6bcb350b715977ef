#pragma once

#include "core/findings/owners/census_log.h"
#include "core/findings/owners/memory_roles.h"

#include <unordered_map>

namespace loaderscope::inline findings {

struct BlockOwner {
    MemoryRole role = MemoryRole::Unknown;
    const Census* census = nullptr;  ///< Null where there is only a role.
    std::uint32_t owner = 0;
    bool isInferred = true;
};

/// Says who holds the blocks of about one moment. A block that no census has seen is taken to be like those that one
/// saw from the same stack, since training repeats itself. It is good for as long as the log and the catalog stay as
/// they are.
class BlockOwners {
public:
    /// Of the live blocks from one stack, which one this is in order of age, and how many there are.
    struct Turn {
        std::size_t position = 0;
        std::size_t count = 1;
    };

    BlockOwners(const CensusLog& log, const Catalog& catalog, const Moment& moment);

    BlockOwner of(NodeId block, StackId stack, bool isOfBatch, Turn turn) const;
    MemoryRole roleOf(NodeId block, StackId stack, bool isOfBatch) const {
        return of(block, stack, isOfBatch, {}).role;
    }

private:
    struct Sighting {
        const Census* census = nullptr;
        std::vector<std::uint32_t> owners;  ///< Of each block, oldest first.
    };

    const Catalog* catalog_;
    std::unordered_map<NodeId, std::pair<const Census*, std::uint32_t>> seen_;
    std::unordered_map<StackId, std::vector<Sighting>> sightings_;  ///< The nearest first.
    mutable std::unordered_map<StackId, MemoryRole> inferredRoles_;
};

}  // namespace loaderscope::inline findings
