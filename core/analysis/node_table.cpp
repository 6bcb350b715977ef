#include "core/analysis/node_table.h"

#include <algorithm>

namespace loaderscope {

NodeTable::NodeTable(const State& state, const Holders& holders, const std::map<NodeId, ObjectState>& extra) {
    rows_.reserve(state.blocks.size() + state.objects.size() + extra.size());
    const auto addInOrder = [&](const auto& nodes, const auto& rowOf) {
        const auto before = std::ssize(rows_);
        for (const auto& [id, node] : nodes) rows_.push_back(rowOf(id, node));
        std::ranges::inplace_merge(rows_, rows_.begin() + before, {}, &Row::id);
    };
    const auto rowOfObject = [](NodeId id, const ObjectState& object) { return Row{.id = id, .object = &object}; };
    addInOrder(state.blocks, [](NodeId id, const BlockState& block) { return Row{.id = id, .block = &block}; });
    addInOrder(state.objects, rowOfObject);
    addInOrder(extra, rowOfObject);
    // Only a malformed trace gives one id to two nodes.
    rows_.erase(std::ranges::unique(rows_, {}, &Row::id).begin(), rows_.end());

    auto next = holders.all().begin();
    const auto end = holders.all().end();
    for (Row& row : rows_) {
        const auto first = std::find_if(next, end, [&](const Holders::Entry& entry) { return entry.target >= row.id; });
        next = std::find_if(first, end, [&](const Holders::Entry& entry) { return entry.target > row.id; });
        row.holders = {first, next};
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

}  // namespace loaderscope
