#pragma once

#include "core/trace/state/state.h"

namespace loaderscope::inline findings {

struct FreedBlock {
    event::Allocated allocation;
    Moment allocated;
    Release first;
    Release last;
    std::uint64_t frees = 0;
    std::uint64_t staleUses = 0;
};

/// Remembers the newest freed blocks. State forgets one as soon as no link points to it, but a pointer that nobody
/// declared can still be freed or read.
class FreedBlocks {
public:
    /// `state` already includes the event.
    void apply(const Event& event, const State& state);
    /// Null for a block that is live or long forgotten. One that the newest event frees or uses is found if State has
    /// it.
    const FreedBlock* find(NodeId block) const;

private:
    /// Null unless `freed` is a freed block.
    FreedBlock* remember(const BlockState* freed);

    // Two rings. Nearly every search is for the newest, so there is no index to keep up.
    std::vector<NodeId> ids_;
    std::vector<FreedBlock> blocks_;
    std::size_t newest_ = 0;
};

}  // namespace loaderscope::inline findings
