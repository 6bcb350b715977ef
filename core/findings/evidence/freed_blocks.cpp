#include "core/findings/evidence/freed_blocks.h"

#include "core/trace/events/event.h"

#include <algorithm>

namespace loaderscope::inline findings {

void FreedBlocks::apply(const Event& event, const State& state) {
    if (const auto* freed = event.as<event::Freed>()) {
        const BlockState* known = state.block(freed->block);
        const bool isFirst = known && known->releases.size() == 1;
        auto* block = isFirst ? nullptr : const_cast<FreedBlock*>(find(freed->block));
        if (!block) {
            remember(known);
            return;
        }
        block->last = state.releaseBy(freed->by);
        ++block->frees;
    } else if (const auto* refused = event.as<event::AccessRefused>()) {
        auto* block = const_cast<FreedBlock*>(find(refused->block));
        if (!block) block = remember(state.block(refused->block));
        if (block) ++block->staleUses;
    }
}

const FreedBlock* FreedBlocks::find(NodeId block) const {
    if (!ids_.empty() && ids_[newest_] == block) return &blocks_[newest_];
    const auto found = std::ranges::find(ids_, block);
    return found == ids_.end() ? nullptr : &blocks_[static_cast<std::size_t>(found - ids_.begin())];
}

FreedBlock* FreedBlocks::remember(const BlockState* freed) {
    constexpr std::size_t maxRemembered = 2048;
    if (!freed || freed->live()) return nullptr;
    newest_ = ids_.empty() ? 0 : (newest_ + 1) % maxRemembered;
    if (newest_ == ids_.size()) {
        ids_.emplace_back();
        blocks_.emplace_back();
    }
    ids_[newest_] = freed->allocation.block;
    return &(blocks_[newest_] = {freed->allocation, freed->allocated, freed->releases.front(), freed->releases.back(),
                                 freed->releases.size()});
}

}  // namespace loaderscope::inline findings
