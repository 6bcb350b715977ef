#include "core/analysis/ownership_graph.h"

#include "core/analysis/holders.h"
#include "core/analysis/naming.h"
#include "core/analysis/run_index.h"

#include <algorithm>
#include <fmt/format.h>
#include <ranges>

namespace loaderscope {
namespace {

/// Like siblings fold from this many on; those with a part in a fault, only from `faultyFoldSize`.
constexpr std::size_t foldSize = 3;
constexpr std::size_t faultyFoldSize = 16;
constexpr std::size_t maxOpenedMembers = 200;
/// Longer chains of holders go on as new roots, which bounds the recursion.
constexpr int maxChainLength = 32;

class GraphBuilder {
public:
    GraphBuilder(const RunIndex& run, NodeId selected, const std::set<NodeId>& highlighted,
                 const std::set<std::string>& opened)
        : catalog_(run.catalog()), history_(run.history()), state_(run.state()), holders_(state_),
          highlighted_(highlighted), opened_(opened) {
        keptApart_.insert(selected);
        for (const Holders::Entry& entry : holders_.whyAlive(selected)) keptApart_.insert(entry.holder);
        for (const auto& [id, object] : state_.objects) objects_.emplace(id, &object);
        dropSpentChains();
        recallFreers();
    }

    OwnershipGraph build() && {
        std::vector<NodeId> roots;
        std::vector<NodeId> everything;
        for (const auto& [id, object] : objects_) {
            const bool held = std::ranges::any_of(
                holders_.of(id), [](const Holders::Entry& entry) { return entry.link.relation != Relation::Borrows; });
            (held ? everything : roots).push_back(id);
        }
        for (const auto& [id, block] : state_.blocks) everything.push_back(id);
        std::ranges::stable_partition(roots, [&](NodeId id) { return isFaulty(id); });
        placeSiblings(roots, {});
        std::ranges::stable_partition(everything, [&](NodeId id) { return isFaulty(id); });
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

    /// A search's result stays until the program next takes a batch, and for good if it never does.
    void dropSpentChains() {
        const auto leadsOn = [&](const auto& link) {
            const BlockState* block = state_.block(link.first);
            return block ? block->live() : objects_.contains(link.first);
        };
        // What an object holds was found after it.
        for (const auto& [id, object] : state_.objects | std::views::reverse) {
            const bool isEnd = object.links.empty() && object.creation.role == Role::Owner;
            if (object.creation.isFound && !isEnd && std::ranges::none_of(object.links, leadsOn)) objects_.erase(id);
        }
    }

    /// An object that freed a block stays in the picture for as long as that block does.
    void recallFreers() {
        for (const auto& [id, block] : state_.blocks) {
            for (const Release& release : block.releases) {
                const NodeId freer = release.by.object;
                if (freer == NodeId::None || state_.object(freer)) continue;
                ObjectState& ghost =
                    ghosts_.try_emplace(freer, ObjectState{release.by, release.byCreated, true}).first->second;
                ghost.links.emplace(id, Link{.inferred = release.by.inferred});
                objects_.emplace(freer, &ghost);
            }
        }
    }

    const ObjectState* object(NodeId id) const {
        const auto found = objects_.find(id);
        return found == objects_.end() ? nullptr : found->second;
    }

    EdgeKind kindOf(NodeId holder, NodeId target, Relation relation) const {
        const BlockState* block = state_.block(target);
        if (!block && !object(target)) return EdgeKind::Dangles;
        if (block && !block->live()) {
            const auto by = [](const Release& release) { return release.by.object; };
            if (std::ranges::find(block->releases.begin() + 1, block->releases.end(), holder, by) !=
                block->releases.end())
                return EdgeKind::FreedAgain;
            const NodeId freer = by(block->releases.front());
            return freer == holder || (freer == NodeId::None && relation != Relation::Borrows) ? EdgeKind::Freed
                                                                                               : EdgeKind::Dangles;
        }
        if (relation == Relation::Owns) return EdgeKind::Owns;
        return relation == Relation::Borrows ? EdgeKind::Borrows : EdgeKind::Shares;
    }

    bool isFaulty(NodeId id) const {
        if (const BlockState* block = state_.block(id)) {
            const auto dangles = [&](const Holders::Entry& entry) {
                return kindOf(entry.holder, id, entry.link.relation) == EdgeKind::Dangles;
            };
            return block->releases.size() > 1 || (!block->live() && std::ranges::any_of(holders_.of(id), dangles));
        }
        return std::ranges::any_of(object(id)->links, [&](const auto& entry) {
            const EdgeKind kind = kindOf(id, entry.first, entry.second.relation);
            return state_.block(entry.first) && (kind == EdgeKind::Dangles || kind == EdgeKind::FreedAgain);
        });
    }

    /// Whether having no holder only means that none was seen.
    bool isUnclaimed(NodeId block) const {
        return catalog_.measured(Evidence::Processes) && holders_.of(block).empty();
    }

    std::string usersLineOf(const BlockState& block) const {
        const StackFrame* site = catalog_.site(block.allocated.stack);
        return site && site->isUser ? "from " + placeName(*site) : "from libraries";
    }

    /// Equal for nodes that may fold together.
    std::string likeness(NodeId id) const {
        const char fault = isFaulty(id) ? '!' : ' ';
        if (const BlockState* block = state_.block(id)) {
            // A recorded program's libraries allocate from thousands of stacks, and nobody is known to hold the blocks.
            const std::string origin =
                isUnclaimed(id) ? usersLineOf(*block) : std::to_string(fmt::underlying(block->allocated.stack));
            return fmt::format("{}buffer {} {} {}", fault, fmt::underlying(block->allocation.space), origin,
                               block->live());
        }
        const event::ObjectCreated& creation = object(id)->creation;
        const bool isKnownByName = creation.isFound ? holders_.of(id).empty() : creation.role == Role::Tensor;
        return fmt::format("{}{} {}", fault, creation.type, isKnownByName ? creation.name : "");
    }

    void placeSiblings(const std::vector<NodeId>& siblings, const Parent& parent) {
        std::vector<std::pair<std::string, std::vector<NodeId>>> groups;
        std::unordered_map<std::string, std::size_t> groupOf;
        for (const NodeId id : siblings) {
            if (nodeOf_.contains(id) || (!object(id) && !state_.block(id))) continue;
            const auto [entry, isNew] = groupOf.emplace(likeness(id), groups.size());
            if (isNew) groups.emplace_back(entry->first, std::vector<NodeId>());
            groups[entry->second].second.push_back(id);
        }
        for (const auto& [key, members] : groups) {
            const std::string fold = parent.path + '/' + key;
            const bool foldable = members.size() >= (parent.folded        ? 2
                                                     : key.front() == '!' ? faultyFoldSize
                                                                          : foldSize);
            std::size_t apart = !foldable ? members.size() : opened_.contains(fold) ? maxOpenedMembers : 0;
            std::vector<NodeId> rest;
            for (const NodeId id : members) {
                if (apart == 0 && !keptApart_.contains(id)) {
                    rest.push_back(id);
                    continue;
                }
                apart -= apart > 0 ? 1 : 0;
                place({id}, foldable ? fold : "", fold, parent);
            }
            place(std::move(rest), fold, fold + '*', parent);
        }
    }

    void place(std::vector<NodeId> members, const std::string& fold, const std::string& path, const Parent& parent) {
        std::erase_if(members, [&](NodeId id) { return !nodeOf_.emplace(id, graph_.nodes.size()).second; });
        if (members.empty()) return;
        GraphNode node = state_.block(members.front()) ? bufferNode(members) : objectNode(members);
        node.id = members.front();
        node.count = members.size();
        node.fold = fold;
        node.faulty = isFaulty(node.id);
        node.highlighted = std::ranges::any_of(
            members, [&](NodeId id) { return highlighted_.contains(id) || keptApart_.contains(id); });
        node.depth = parent.column == node.column ? parent.depth + 1 : 0;
        int& nextRow = nextRows_.at(static_cast<std::size_t>(node.column));
        node.row = std::max(nextRow, parent.row);
        nextRow = node.row + 1;
        graph_.rows = std::max(graph_.rows, nextRow);
        const Parent next{path, node.column, node.row, node.depth, parent.chainLength + 1, members.size() > 1};
        graph_.nodes.push_back(std::move(node));
        if (next.chainLength >= maxChainLength) return;

        std::vector<NodeId> children;
        for (const NodeId id : members) {
            if (!object(id)) continue;
            for (const auto& [target, link] : object(id)->links) {
                if (link.relation != Relation::Borrows || !object(target)) children.push_back(target);
            }
        }
        std::ranges::sort(children);
        children.erase(std::unique(children.begin(), children.end()), children.end());
        // A batch in use comes before the machinery that loads the next ones.
        std::ranges::stable_partition(
            children, [&](NodeId id) { return object(id) && object(id)->creation.batch != BatchId::None; });
        placeSiblings(children, next);
    }

    GraphNode bufferNode(const std::vector<NodeId>& members) const {
        const BlockState& first = *state_.block(members.front());
        std::uint64_t bytes = 0;
        for (const NodeId id : members) bytes += state_.block(id)->allocation.bytes;
        GraphNode node{.column = GraphColumn::Buffers, .ended = !first.live()};
        node.title = fmt::format("{}, {}", formatBytes(bytes), spaceName(catalog_, first.allocation.space));
        const std::size_t holders = holders_.of(members.front()).size();
        if (first.releases.size() > 1)
            node.subtitle = fmt::format("freed {} times", first.releases.size());
        else if (!first.live())
            node.subtitle = "freed";
        else if (isUnclaimed(members.front()))
            node.subtitle = usersLineOf(first);
        else if (holders == 0)
            node.subtitle = "nothing holds it";
        else if (members.size() == 1)
            node.subtitle = formatCount(holders, "holder");
        const std::string which = members.size() == 1 ? fmt::format("buffer #{}", fmt::underlying(members.front()))
                                                      : formatCount(members.size(), "buffer");
        node.subtitle = node.subtitle.empty() ? which : which + ", " + node.subtitle;
        return node;
    }

    GraphNode objectNode(const std::vector<NodeId>& members) const {
        const ObjectState& first = *object(members.front());
        const event::ObjectCreated& creation = first.creation;
        GraphNode node{.column = creation.role == Role::Owner ? GraphColumn::Owners : GraphColumn::Tensors,
                       .ended = first.destroyed,
                       .isExpression = creation.isFound};
        if (members.size() > 1) {
            const std::string last = objectName(object(members.back())->creation);
            const bool oneName = last == objectName(creation);
            node.title = fmt::format("{} × {}", formatCount(members.size()), oneName ? last : creation.type);
            node.subtitle = oneName ? "similar, folded" : objectName(creation) + " … " + last;
            return node;
        }
        node.title = objectName(creation);
        node.subtitle = first.tensor ? tensorName(*first.tensor) : originOf(catalog_, creation, first.created.stack);
        if (node.subtitle.empty()) node.subtitle = creation.remark;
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
        for (const auto& [id, holder] : objects_) {
            for (const auto& [target, link] : holder->links) {
                const auto to = nodeOf_.find(target);
                if (to == nodeOf_.end() || to->second == nodeOf_.at(id)) continue;
                const GraphEdge edge{nodeOf_.at(id), to->second, kindOf(id, target, link.relation), link.inferred,
                                     keptApart_.contains(id) && keptApart_.contains(target)};
                edges.emplace(std::tuple(edge.from, edge.to, edge.kind), edge);
            }
        }
        for (const auto& [key, edge] : edges) graph_.edges.push_back(edge);
    }

    const Catalog& catalog_;
    const History& history_;
    const State& state_;
    const Holders holders_;
    const std::set<NodeId>& highlighted_;
    const std::set<std::string>& opened_;
    std::set<NodeId> keptApart_;
    std::map<NodeId, ObjectState> ghosts_;
    std::map<NodeId, const ObjectState*> objects_;
    std::unordered_map<NodeId, std::size_t> nodeOf_;
    std::array<int, 3> nextRows_{};
    OwnershipGraph graph_;
};

}  // namespace

OwnershipGraph queryOwnership(const RunIndex& run, NodeId selected, const std::set<NodeId>& highlighted,
                              const std::set<std::string>& opened) {
    return GraphBuilder(run, selected, highlighted, opened).build();
}

}  // namespace loaderscope
