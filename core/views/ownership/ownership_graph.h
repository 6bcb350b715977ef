#pragma once

#include "core/trace/events/census_events.h"
#include "core/trace/state/state.h"

#include <set>

namespace loaderscope::inline views {

class RunIndex;

enum class GraphColumn { Owners, Tensors, Buffers };

struct GraphNode {
    NodeId id{};            ///< The first member of a fold.
    std::size_t count = 1;  ///< More than one is a fold.
    /// Names the fold that the node is or was opened from, by its place in the graph; empty if it has no like nodes.
    std::string fold;
    GraphColumn column = GraphColumn::Owners;
    int row = 0;
    int depth = 0;  ///< Holders above it in its own column.
    std::string title;
    std::string subtitle;
    bool ended = false;         ///< Destroyed or freed.
    bool isExpression = false;  ///< Its title is, and so ends in what tells it from its holder.
    bool faulty = false;
    bool highlighted = false;
    std::string owner;  ///< In the place of `id`, the key of an owner in the run's account.
    std::optional<MemoryRole> role;
};

enum class EdgeKind { Owns, Shares, Borrows, Dangles, Freed, FreedAgain };

struct GraphEdge {
    std::size_t from = 0;
    std::size_t to = 0;
    EdgeKind kind = EdgeKind::Owns;
    bool inferred = false;
    bool highlighted = false;  ///< On the path that keeps the selection alive.
};

struct OwnershipGraph {
    std::vector<GraphNode> nodes;
    std::vector<GraphEdge> edges;
    int rows = 0;
};

/// Who holds what at the cursor. A node's place follows from its holders' and its age alone, so like states give like
/// pictures. Like siblings fold, except the `selected` node, its holders, and folds named in `opened`.
OwnershipGraph queryOwnership(const RunIndex& run, NodeId selected, const std::set<NodeId>& highlighted,
                              const std::set<std::string>& opened);

}  // namespace loaderscope::inline views
