#include "core/views/index/node_table.h"

#include <algorithm>

namespace loaderscope::inline views {

NodeTable::NodeTable(const State& state, const Holders& holders) {
    constexpr std::size_t ghostsForeseen = 256;
    const auto rowOf = [](const Holders::Object& object) {
        return Row{.id = object.id,
                   .object = object.state,
                   .links = object.links,
                   .isFound = object.isFound,
                   .isOfBatch = object.isOfBatch};
    };
    rows_.reserve(state.blocks.size() + holders.objects().size() + ghostsForeseen);
    auto object = holders.objects().begin();
    const auto end = holders.objects().end();
    for (const auto& [id, block, isFreed] : holders.blocks()) {
        for (; object != end && object->id < id; ++object) rows_.push_back(rowOf(*object));
        rows_.push_back({.id = id, .block = block, .isFreed = isFreed});
        if (isFreed) recallFreers(state, *block);
    }
    std::transform(object, end, std::back_inserter(rows_), rowOf);
    for (const auto& [id, ghost] : ghosts_)
        rows_.push_back(rowOf({id, &ghost.object, ghost.links, ghost.object.creation.isFound}));
    std::ranges::inplace_merge(rows_, rows_.end() - std::ssize(ghosts_), {}, &Row::id);
    // Only a malformed trace gives one id to two nodes.
    rows_.erase(std::ranges::unique(rows_, {}, &Row::id).begin(), rows_.end());

    for (const Holders::Entry& link : holders.links()) {
        Row* target = find(link.target);
        if (!target) continue;
        ++target->holders;
        target->isKeptAlive = target->isKeptAlive || link.relation != Relation::Borrows;
    }
}

void NodeTable::recallFreers(const State& state, const BlockState& block) {
    for (const Release& release : block.releases) {
        const event::ObjectCreated& freer = release.by();
        if (freer.object == NodeId::None || state.object(freer.object)) continue;
        auto& links = ghosts_.try_emplace(freer.object, Ghost{{freer, release.byCreated(), true}}).first->second.links;
        if (links.empty() || links.back().target != block.allocation.block)
            links.push_back({freer.object, block.allocation.block, Relation::Owns, freer.inferred});
    }
}

NodeTable::Row* NodeTable::find(NodeId id) {
    if (rows_.empty()) return nullptr;
    std::size_t low = lastFound_;
    std::size_t high = lastFound_ + 1;
    for (std::size_t step = 2; low > 0 && rows_[low].id > id; step *= 4) low -= std::min(step, low);
    for (std::size_t step = 2; high < rows_.size() && rows_[high - 1].id < id; step *= 4)
        high = std::min(high + step, rows_.size());
    const std::span near = std::span(rows_).subspan(low, high - low);
    const auto found = std::ranges::lower_bound(near, id, {}, &Row::id);
    if (found == near.end() || found->id != id) return nullptr;
    lastFound_ = low + static_cast<std::size_t>(found - near.begin());
    return &*found;
}

}  // namespace loaderscope::inline views
