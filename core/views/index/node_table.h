#pragma once

#include "core/views/index/holders.h"

#include <limits>

namespace loaderscope::inline views {

/// A State's blocks and objects side by side in order of id, for queries that go through all of them. An object that
/// freed a block is here for as long as that block is, with a link to it.
class NodeTable {
public:
    struct Row {
        static constexpr std::size_t unplaced = std::numeric_limits<std::size_t>::max();

        NodeId id{};
        const BlockState* block = nullptr;
        const ObjectState* object = nullptr;  ///< Null for a block, and for an object that is left out.
        std::span<const Holders::Entry> links;
        std::size_t place = unplaced;  ///< For the query's own use.
        std::uint32_t holders = 0;
        bool isKeptAlive = false;  ///< Some holder does more than borrow it.
        // These repeat what the node says, whose memory is slow to reach.
        bool isFreed = false;
        bool isFound = false;
        bool isOfBatch = false;
    };

    /// Both must outlive this.
    NodeTable(const State& state, const Holders& holders);

    std::span<Row> rows() { return rows_; }
    /// Null if there is none. It is quickest for an id near the one before.
    Row* find(NodeId id);

private:
    struct Ghost {
        ObjectState object;
        std::vector<Holders::Entry> links;
    };

    void recallFreers(const State& state, const BlockState& block);

    std::map<NodeId, Ghost> ghosts_;
    std::vector<Row> rows_;
    std::size_t lastFound_ = 0;
};

}  // namespace loaderscope::inline views
