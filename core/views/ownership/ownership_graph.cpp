#include "core/views/ownership/ownership_graph.h"

#include "core/views/index/node_table.h"
#include "core/views/index/run_index.h"
#include "core/views/naming.h"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>

namespace loaderscope::inline views {
namespace {

/// Like siblings fold from this many on; those with a part in a fault, only from `faultyFoldSize`.
constexpr std::size_t foldSize = 3;
constexpr std::size_t faultyFoldSize = 16;
constexpr std::size_t maxOpenedMembers = 200;
/// Longer chains of holders go on as new roots, which bounds the recursion.
constexpr int maxChainLength = 32;

using NodeRow = NodeTable::Row;
using NodeRows = std::vector<NodeRow*>;

EdgeKind kindOfEdge(NodeId holder, const NodeRow& target, Relation relation) {
    if (const BlockState* block = target.block; target.isFreed) {
        const auto by = [](const Release& release) { return release.by().object; };
        if (std::ranges::find(block->releases.begin() + 1, block->releases.end(), holder, by) != block->releases.end())
            return EdgeKind::FreedAgain;
        const NodeId freer = by(block->releases.front());
        return freer == holder || (freer == NodeId::None && relation != Relation::Borrows) ? EdgeKind::Freed
                                                                                           : EdgeKind::Dangles;
    }
    if (relation == Relation::Owns) return EdgeKind::Owns;
    return relation == Relation::Borrows ? EdgeKind::Borrows : EdgeKind::Shares;
}

class GraphBuilder {
public:
    GraphBuilder(const RunIndex& run, NodeId selected, const std::set<NodeId>& highlighted,
                 const std::set<std::string>& opened)
        : catalog_(run.catalog()), history_(run.history()), highlighted_(highlighted), opened_(opened),
          table_(run.state(), run.holders()), watchesProcesses_(catalog_.measured(Evidence::Processes)),
          hasAccount_(run.hasOwners()) {
        keptApart_.insert(selected);
        for (const Holders::Entry& entry : run.holders().whyAlive(selected)) keptApart_.insert(entry.holder);
        dropSpentChains();
        findFaults();
    }

    OwnershipGraph build() && {
        NodeRows roots;
        NodeRows everything;
        for (NodeRow& row : table_.rows()) {
            if (row.object) (row.isKeptAlive ? everything : roots).push_back(&row);
        }
        for (NodeRow& row : table_.rows()) {
            // Where the run has an account, that shows the blocks which no object is known to hold.
            if (row.block && !(hasAccount_ && row.holders == 0 && !row.isFreed)) everything.push_back(&row);
        }
        putFaultsFirst(roots);
        placeSiblings(roots, {});
        std::erase_if(everything, [](const NodeRow* row) { return row->place != NodeRow::unplaced; });
        putFaultsFirst(everything);
        placeSiblings(everything, {.path = "unheld"});
        connect();
        return std::move(graph_);
    }

private:
    struct Parent {
        std::string path;
        std::optional<GraphColumn> column;
        int row = 0;
        int depth = 0;
        int chainLength = 0;
        bool folded = false;
    };

    /// Equal for nodes that may fold together.
    struct Likeness {
        bool isFaulty = false;
        std::string_view type;
        std::string_view name;
        SpaceId space{};
        StackId stack{};
        bool isLive = false;
        bool isUnclaimed = false;
        bool operator==(const Likeness&) const = default;
    };

    /// Null also for an object that is left out.
    NodeRow* find(NodeId id) {
        NodeRow* row = table_.find(id);
        return row && (row->block || row->object) ? row : nullptr;
    }

    /// A search's result stays until the program next takes a batch, and for good if it never does.
    void dropSpentChains() {
        const auto leadsOn = [&](const Holders::Entry& link) {
            const NodeRow* target = find(link.target);
            return target && !target->isFreed;
        };
        // What an object holds was found after it.
        for (NodeRow& row : table_.rows() | std::views::reverse) {
            if (!row.isFound) continue;
            const bool isEnd = row.links.empty() && row.object->creation.role == Role::Owner;
            if (!isEnd && std::ranges::none_of(row.links, leadsOn)) row.object = nullptr;
        }
    }

    void findFaults() {
        if (std::ranges::none_of(table_.rows(), &NodeRow::isFreed)) return;
        for (const NodeRow& row : table_.rows()) {
            if (row.isFreed && row.block->releases.size() > 1) faulty_.insert(row.id);
            for (const Holders::Entry& link : row.links) {
                const NodeRow* target = find(link.target);
                if (!target) continue;
                const EdgeKind kind = kindOfEdge(row.id, *target, link.relation);
                if (kind == EdgeKind::Dangles || kind == EdgeKind::FreedAgain) faulty_.insert({row.id, target->id});
            }
        }
    }

    void putFaultsFirst(NodeRows& rows) const {
        if (!faulty_.empty())
            std::ranges::stable_partition(rows, [&](const NodeRow* row) { return faulty_.contains(row->id); });
    }

    /// Whether having no holder only means that none was seen.
    bool isUnclaimed(const NodeRow& block) const { return watchesProcesses_ && block.holders == 0; }

    std::string usersLineOf(StackId stack) const {
        const StackFrame* site = catalog_.site(stack);
        return site && site->isUser ? "from " + placeName(*site) : "from libraries";
    }

    Likeness likenessOf(const NodeRow& row) const {
        const bool isFaulty = faulty_.contains(row.id);
        if (const BlockState* block = row.block)
            return {isFaulty, {}, {}, block->allocation.space, block->allocated.stack, block->live(), isUnclaimed(row)};
        const event::ObjectCreated& creation = row.object->creation;
        const bool isKnownByName = creation.isFound ? row.holders == 0 : creation.role == Role::Tensor;
        return {isFaulty, creation.type, isKnownByName ? creation.name : std::string_view()};
    }

    std::string nameOfFold(const Likeness& like, bool isBlock) const {
        const char fault = like.isFaulty ? '!' : ' ';
        if (!isBlock) return fmt::format("{}{} {}", fault, like.type, like.name);
        // A recorded program's libraries allocate from thousands of stacks, and nobody is known to hold the blocks.
        const std::string origin =
            like.isUnclaimed ? usersLineOf(like.stack) : std::to_string(fmt::underlying(like.stack));
        return fmt::format("{}buffer {} {} {}", fault, fmt::underlying(like.space), origin, like.isLive);
    }

    std::vector<std::pair<std::string, NodeRows>> groupAlike(const NodeRows& siblings) const {
        constexpr std::size_t mostRemembered = 8;
        std::vector<std::pair<std::string, NodeRows>> groups;
        std::unordered_map<std::string, std::size_t> groupOf;
        // Neighbours are mostly of a few kinds, whose names need not be made again.
        std::vector<std::pair<Likeness, std::size_t>> recent;
        for (NodeRow* row : siblings) {
            if (row->place != NodeRow::unplaced) continue;
            const Likeness like = likenessOf(*row);
            auto known = std::ranges::find(recent, like, [](const auto& entry) -> auto& { return entry.first; });
            if (known == recent.end()) {
                const auto [entry, isNew] = groupOf.emplace(nameOfFold(like, row->block != nullptr), groups.size());
                if (isNew) groups.emplace_back(entry->first, NodeRows());
                if (recent.size() == mostRemembered) recent.pop_back();
                known = recent.emplace(recent.begin(), like, entry->second);
            }
            groups[known->second].second.push_back(row);
        }
        return groups;
    }

    void placeSiblings(const NodeRows& siblings, const Parent& parent) {
        for (const auto& [key, members] : groupAlike(siblings)) {
            const std::string fold = parent.path + '/' + key;
            const bool foldable = members.size() >= (parent.folded        ? 2
                                                     : key.front() == '!' ? faultyFoldSize
                                                                          : foldSize);
            std::size_t apart = !foldable ? members.size() : opened_.contains(fold) ? maxOpenedMembers : 0;
            NodeRows rest;
            for (NodeRow* row : members) {
                if (apart == 0 && !keptApart_.contains(row->id)) {
                    rest.push_back(row);
                    continue;
                }
                apart -= apart > 0 ? 1 : 0;
                place({row}, foldable ? fold : "", fold, parent);
            }
            place(std::move(rest), fold, fold + '*', parent);
        }
    }

    void place(NodeRows members, const std::string& fold, const std::string& path, const Parent& parent) {
        std::erase_if(members, [](const NodeRow* row) { return row->place != NodeRow::unplaced; });
        if (members.empty()) return;
        for (NodeRow* row : members) row->place = graph_.nodes.size();
        GraphNode node = members.front()->block ? bufferNode(members) : objectNode(members);
        node.id = members.front()->id;
        node.count = members.size();
        node.fold = fold;
        node.faulty = faulty_.contains(node.id);
        node.highlighted = std::ranges::any_of(members, [&](const NodeRow* row) {
            return highlighted_.contains(row->id) || keptApart_.contains(row->id);
        });
        node.depth = parent.column == node.column ? parent.depth + 1 : 0;
        int& nextRow = nextRows_.at(static_cast<std::size_t>(node.column));
        node.row = std::max(nextRow, parent.row);
        nextRow = node.row + 1;
        graph_.rows = std::max(graph_.rows, nextRow);
        const Parent next{path, node.column, node.row, node.depth, parent.chainLength + 1, members.size() > 1};
        graph_.nodes.push_back(std::move(node));
        if (next.chainLength < maxChainLength) placeSiblings(childrenOf(members), next);
    }

    NodeRows childrenOf(const NodeRows& members) {
        NodeRows children;
        for (const NodeRow* row : members) {
            if (!row->object) continue;
            for (const Holders::Entry& link : row->links) {
                NodeRow* target = find(link.target);
                if (target && (link.relation != Relation::Borrows || target->block)) children.push_back(target);
            }
        }
        if (!std::ranges::is_sorted(children)) std::ranges::sort(children);
        children.erase(std::unique(children.begin(), children.end()), children.end());
        // A batch in use comes before the machinery that loads the next ones.
        if (std::ranges::any_of(children, &NodeRow::isOfBatch))
            std::ranges::stable_partition(children, &NodeRow::isOfBatch);
        return children;
    }

    GraphNode bufferNode(const NodeRows& members) const {
        const NodeRow& row = *members.front();
        const BlockState& first = *row.block;
        std::uint64_t bytes = 0;
        for (const NodeRow* member : members) bytes += member->block->allocation.bytes;
        GraphNode node{.column = GraphColumn::Buffers, .ended = !first.live()};
        node.title = fmt::format("{}, {}", formatBytes(bytes), spaceName(catalog_, first.allocation.space));
        if (first.releases.size() > 1)
            node.subtitle = fmt::format("freed {} times", first.releases.size());
        else if (!first.live())
            node.subtitle = "freed";
        else if (isUnclaimed(row))
            node.subtitle = usersLineOf(first.allocated.stack);
        else if (row.holders == 0)
            node.subtitle = "nothing holds it";
        else if (members.size() == 1)
            node.subtitle = formatCount(row.holders, "holder");
        const std::string which = members.size() == 1 ? fmt::format("buffer #{}", fmt::underlying(row.id))
                                                      : formatCount(members.size(), "buffer");
        node.subtitle = node.subtitle.empty() ? which : which + ", " + node.subtitle;
        return node;
    }

    GraphNode objectNode(const NodeRows& members) const {
        const ObjectState& first = *members.front()->object;
        const event::ObjectCreated& creation = first.creation;
        GraphNode node{.column = creation.role == Role::Owner ? GraphColumn::Owners : GraphColumn::Tensors,
                       .ended = first.destroyed,
                       .isExpression = creation.isFound};
        if (members.size() > 1) {
            const std::string last = objectName(members.back()->object->creation);
            const bool oneName = last == objectName(creation);
            node.title = fmt::format("{} × {}", formatCount(members.size()), oneName ? last : creation.type);
            node.subtitle = oneName ? "similar, folded" : objectName(creation) + " … " + last;
            return node;
        }
        node.title = objectName(creation);
        node.subtitle = first.tensor ? tensorName(*first.tensor) : originOf(catalog_, creation, first.created.stack);
        if (node.subtitle.empty()) node.subtitle = creation.remark;
        // A container's length is that of the moment when it was found.
        if (const std::size_t deliveries = history_.deliveriesUpTo(first.created.sequence);
            creation.isFound && creation.role == Role::Owner && deliveries > 0)
            node.subtitle += fmt::format(", at batch {}", history_.delivery(deliveries - 1).start.number);
        if (const BatchLife* batch = creation.isFound ? history_.batch(creation.batch) : nullptr) {
            node.subtitle +=
                fmt::format(", {} batch {}", creation.role == Role::View ? "a view of" : "of", batch->start.number);
        }
        if (creation.inferred)
            node.subtitle = first.destroyed ? "inferred from a stack; destroyed" : "inferred from a stack";
        if (node.subtitle.empty() && first.destroyed) node.subtitle = "destroyed";
        if (node.subtitle.empty())
            node.subtitle = first.links.empty() ? "holds nothing" : "holds " + formatCount(first.links.size(), "item");
        return node;
    }

    void connect() {
        std::map<std::tuple<std::size_t, std::size_t, EdgeKind>, GraphEdge> edges;
        for (const NodeRow& holder : table_.rows()) {
            if (!holder.object) continue;
            for (const Holders::Entry& link : holder.links) {
                const NodeRow* target = find(link.target);
                if (!target || target->place == holder.place) continue;
                const GraphEdge edge{holder.place, target->place, kindOfEdge(holder.id, *target, link.relation),
                                     link.inferred, keptApart_.contains(holder.id) && keptApart_.contains(target->id)};
                edges.try_emplace({edge.from, edge.to, edge.kind}, edge);
            }
        }
        for (const auto& [key, edge] : edges) graph_.edges.push_back(edge);
    }

    const Catalog& catalog_;
    const History& history_;
    const std::set<NodeId>& highlighted_;
    const std::set<std::string>& opened_;
    NodeTable table_;
    const bool watchesProcesses_;
    const bool hasAccount_;
    std::set<NodeId> keptApart_;
    std::set<NodeId> faulty_;
    std::array<int, 3> nextRows_{};
    OwnershipGraph graph_;
};

}  // namespace

OwnershipGraph queryOwnership(const RunIndex& run, NodeId selected, const std::set<NodeId>& highlighted,
                              const std::set<std::string>& opened) {
    return GraphBuilder(run, selected, highlighted, opened).build();
}

}  // namespace loaderscope::inline views
