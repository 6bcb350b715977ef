#include "core/analysis/findings/freed_blocks.h"

#include "core/events/event.h"

namespace loaderscope {

void FreedBlocks::apply(const Event& event, const State& state) {
    if (const auto* freed = event.as<event::Freed>()) {
        const bool known = blocks_.contains(freed->block);
        FreedBlock* block = recall(freed->block, state);
        if (!known) return;
        const ObjectState* by = state.object(freed->by);
        block->last = by ? Release{state.now, by->creation, by->created} : Release{state.now};
        ++block->frees;
    } else if (const auto* refused = event.as<event::AccessRefused>()) {
        if (FreedBlock* block = recall(refused->block, state)) ++block->staleUses;
    }
}

const FreedBlock* FreedBlocks::find(NodeId block) const {
    const auto found = blocks_.find(block);
    return found == blocks_.end() ? nullptr : &found->second;
}

FreedBlock* FreedBlocks::recall(NodeId block, const State& state) {
    constexpr std::size_t maxRemembered = 2048;
    if (const auto found = blocks_.find(block); found != blocks_.end()) return &found->second;
    const BlockState* freed = state.block(block);
    if (!freed || freed->live()) return nullptr;
    if (oldestFirst_.size() == maxRemembered) {
        blocks_.erase(oldestFirst_.front());
        oldestFirst_.pop_front();
    }
    oldestFirst_.push_back(block);
    return &(blocks_[block] = {freed->allocation, freed->allocated, freed->releases.front(), freed->releases.back(),
                               freed->releases.size()});
}

}  // namespace loaderscope
