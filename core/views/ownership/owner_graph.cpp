#include "core/views/ownership/owner_graph.h"

#include "core/views/index/run_index.h"
#include "core/views/naming.h"

#include <fmt/format.h>

namespace loaderscope::inline views {
namespace {

constexpr std::size_t leastRoots = 4;
constexpr std::size_t mostRoots = 8;
constexpr std::size_t mostParts = 3;
constexpr std::size_t mostPartsOfSelected = 12;

class OwnerGraphBuilder {
public:
    OwnerGraphBuilder(const RunIndex& run, const Selection& selection)
        : run_(run), account_(run.owners().account), selectedBlock_(run.state().block(selection.node)) {
        if (const auto holding = account_.holdings.find(selection.node); holding != account_.holdings.end())
            selected_ = holding->second.owner;
        else if (const auto owner = account_.byKey.find(selection.owner); owner != account_.byKey.end())
            selected_ = owner->second;
        for (const auto& [id, holding] : account_.holdings) {
            const BlockState* block = run.state().block(id);
            for (std::optional<std::size_t> owner = holding.owner; owner; owner = account_.owners[*owner].parent)
                buffers_[*owner].add(*block);
        }
    }

    OwnershipGraph build() && {
        std::size_t shown = 0;
        const std::uint64_t largestBytes = account_.roots.empty() ? 0 : account_.owners[account_.roots.front()].bytes();
        for (const std::size_t root : account_.roots) {
            const AccountOwner& owner = account_.owners[root];
            const bool isOfProgram = owner.role != MemoryRole::Libraries && owner.role != MemoryRole::Allocator;
            const bool isLarge =
                isOfProgram && shown < mostRoots && (shown < leastRoots || 200 * owner.bytes() >= largestBytes);
            shown += isLarge ? 1 : 0;
            if (isLarge || leadsToSelection(root)) addRoot(root);
        }
        return std::move(graph_);
    }

private:
    struct Buffers {
        void add(const BlockState& block) {
            ++count;
            bytes += block.allocation.bytes;
            if (!largest || std::pair(block.allocation.bytes, largest->allocation.block) >
                                std::pair(largest->allocation.bytes, block.allocation.block))
                largest = &block;
        }

        std::size_t count = 0;
        std::uint64_t bytes = 0;
        const BlockState* largest = nullptr;
    };

    bool leadsToSelection(std::size_t owner) const { return selected_ && account_.isWithin(*selected_, owner); }

    std::size_t addNode(GraphNode node, std::optional<std::size_t> holder, bool isInferred) {
        node.row = graph_.rows;
        if (holder)
            graph_.edges.push_back({*holder, graph_.nodes.size(), EdgeKind::Owns, isInferred, node.highlighted});
        graph_.nodes.push_back(std::move(node));
        return graph_.nodes.size() - 1;
    }

    std::size_t addOwner(std::size_t index, const AccountOwner& named, const AccountOwner* above,
                         std::optional<std::size_t> holder) {
        const AccountOwner& whole = account_.owners[index];
        const std::string what = named.remark.empty() ? std::string(nameOf(whole.role)) : named.remark;
        return addNode({.column = above ? GraphColumn::Tensors : GraphColumn::Owners,
                        .title = above ? named.nameAfter(*above) : named.title(),
                        .subtitle = fmt::format("{}, {}{}", formatBytes(whole.bytes()), what,
                                                named.isInferred ? ", inferred" : ""),
                        .highlighted = leadsToSelection(index),
                        .owner = whole.key,
                        .role = whole.role},
                       holder, named.isInferred);
    }

    /// Ends the row.
    void addBuffers(std::size_t owner, std::size_t holder) {
        const auto found = buffers_.find(owner);
        if (found != buffers_.end()) {
            const Buffers& buffers = found->second;
            const bool hasSelected = selectedBlock_ && leadsToSelection(owner);
            const BlockState& block = hasSelected ? *selectedBlock_ : *buffers.largest;
            const std::string others =
                buffers.count == 1 ? "from " + siteName(run_.catalog(), block.allocated.stack)
                                   : fmt::format("{} of {}, {} in all", hasSelected ? "one" : "the largest",
                                                 formatCount(buffers.count, "buffer"), formatBytes(buffers.bytes));
            addNode({.id = block.allocation.block,
                     .column = GraphColumn::Buffers,
                     .title = fmt::format("{}, {}", formatBytes(block.allocation.bytes),
                                          spaceName(run_.catalog(), block.allocation.space)),
                     .subtitle = others,
                     .highlighted = hasSelected},
                    holder, account_.holdings.at(block.allocation.block).isInferred);
        }
        ++graph_.rows;
    }

    void addRoot(std::size_t root) {
        const std::size_t narrowed = account_.narrowed(root);
        const AccountOwner& named = account_.owners[narrowed];
        const std::size_t node = addOwner(root, named, nullptr, std::nullopt);
        const bool isInside = leadsToSelection(narrowed) && selected_ != narrowed;
        std::size_t room = leadsToSelection(root) && !selectedBlock_ ? mostPartsOfSelected : mostParts;
        // A block that the owner holds by itself is in none of its parts.
        if (named.children.empty() || (selectedBlock_ && leadsToSelection(root) && !isInside)) addBuffers(root, node);
        for (const std::size_t child : named.children) {
            const bool hasSelection = isInside && leadsToSelection(child);
            if (!hasSelection && (room == 0 || 100 * account_.owners[child].bytes() < named.bytes())) continue;
            room -= room > 0 ? 1 : 0;
            const std::size_t part = hasSelection ? *selected_ : child;
            const AccountOwner& shown =
                account_.owners[hasSelection && selectedBlock_ ? part : account_.narrowed(part)];
            addBuffers(part, addOwner(part, shown, &named, node));
        }
        if (graph_.rows == graph_.nodes[node].row) addBuffers(root, node);
    }

    const RunIndex& run_;
    const MemoryAccount& account_;
    const BlockState* selectedBlock_;
    std::optional<std::size_t> selected_;
    std::unordered_map<std::size_t, Buffers> buffers_;
    OwnershipGraph graph_;
};

}  // namespace

OwnershipGraph queryOwnerGraph(const RunIndex& run, const Selection& selection) {
    return OwnerGraphBuilder(run, selection).build();
}

OwnershipGraph stacked(OwnershipGraph upper, const OwnershipGraph& lower) {
    const std::size_t nodesBefore = upper.nodes.size();
    for (const GraphNode& node : lower.nodes) upper.nodes.emplace_back(node).row += upper.rows;
    for (const GraphEdge& edge : lower.edges) {
        GraphEdge& moved = upper.edges.emplace_back(edge);
        moved.from += nodesBefore;
        moved.to += nodesBefore;
    }
    upper.rows += lower.rows;
    return upper;
}

}  // namespace loaderscope::inline views
