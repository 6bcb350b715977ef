#pragma once

#include "core/trace/state/state.h"

#include <deque>
#include <memory>
#include <variant>

namespace loaderscope::inline trace {

/// What the newest events changed in one State, so that going back a little costs what they did, and not the state's
/// size.
class UndoLog {
public:
    /// It reaches back about this many events.
    static constexpr std::uint64_t reachEvents = 1 << 16;
    /// A smaller state comes from a checkpoint quickly enough.
    static constexpr std::size_t worthwhileNodes = 1 << 13;

    /// Some may be there more than once.
    struct Changes {
        std::vector<NodeId> blocks;
        std::vector<NodeId> objects;
        std::vector<std::pair<NodeId, NodeId>> links;  ///< Holder and target.
    };

    /// As State::apply(). If the state has moved in any other way since the last call, what was noted is dropped.
    void apply(State& state, const Event& event);
    /// Takes the state back to `eventCount` events, or to somewhat fewer. False, with no change, if that is out of
    /// reach.
    bool rewind(State& state, std::uint64_t eventCount);

    /// What has changed since the last call, either way. Absent if the state has also moved without this log. Nodes
    /// that have not changed are where they were.
    std::optional<Changes> takeChanges(const State& state);
    /// The state is about to be replaced.
    void forget();

    /// For State, before each change.
    void noteBlock(const State& state, NodeId id);
    void noteObject(const State& state, NodeId id);
    void noteLink(const ObjectState& holder, NodeId target);

private:
    template <class Node> struct NodeWas {
        NodeId id{};
        std::unique_ptr<Node> node;  ///< Null if there was none.
    };
    struct LinkWas {
        NodeId holder{};
        NodeId target{};
        std::optional<Link> link;
    };
    struct Page {
        State start;  ///< Without its blocks and objects.
        std::vector<std::variant<NodeWas<BlockState>, NodeWas<ObjectState>, LinkWas>> changes;
    };

    void undo(Page page, State& state);

    std::deque<Page> pages_;
    std::uint64_t endCount_ = 0;
    std::optional<Changes> changes_;
};

}  // namespace loaderscope::inline trace
