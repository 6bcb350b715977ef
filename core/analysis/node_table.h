#pragma once

#include "core/analysis/holders.h"

#include <limits>

namespace loaderscope {

/// A State's blocks and objects side by side in order of id, for queries that go through all of them.
class NodeTable {
public:
    struct Row {
        static constexpr std::size_t unplaced = std::numeric_limits<std::size_t>::max();

        NodeId id{};
        const BlockState* block = nullptr;
        const ObjectState* object = nullptr;  ///< Null for a block, and for an object that is left out.
        std::span<const Holders::Entry> holders;
        std::size_t place = unplaced;  ///< For the query's own use.
    };

    /// `extra` are objects that the state no longer has. All three must outlive this.
    NodeTable(const State& state, const Holders& holders, const std::map<NodeId, ObjectState>& extra);

    std::span<Row> rows() { return rows_; }
    /// Null if there is none. It is quickest for an id near the one before.
    Row* find(NodeId id);

private:
    std::vector<Row> rows_;
    std::size_t lastFound_ = 0;
};

}  // namespace loaderscope
