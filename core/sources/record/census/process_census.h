#pragma once

#include "core/base/wire/census.h"
#include "core/sources/record/census/live_blocks.h"
#include "core/trace/events/log_records.h"

#include <functional>

namespace loaderscope::inline sources {

/// What one process has found that its variables hold.
struct ProcessCensus {
    struct Claim : ls_claim {
        NodeId block{};  ///< That it lay in. The claim stands for as long as that block does.
    };
    using BlockLookUp = std::function<const LiveBlock*(std::uint64_t address)>;

    /// Absent if it is malformed. What `ended` carries over is taken from `before`.
    static std::optional<ProcessCensus> of(logged::CensusEnded ended, std::string_view packedClaims,
                                           const BlockLookUp& blockAt, const ProcessCensus* before);

    const logged::NamedOwner& owner(std::uint32_t number) const { return owners[number - 1]; }
    std::string fullNameOf(std::uint32_t number) const;

    std::vector<logged::NamedOwner> owners;
    std::vector<Claim> claims;
    /// An owner of the blocks from each stack, for those that are allocated later.
    std::unordered_map<const KnownStack*, std::uint32_t> ownerOfStack;
};

}  // namespace loaderscope::inline sources
