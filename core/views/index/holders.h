#pragma once

#include "core/trace/state/undo_log.h"

#include <span>

namespace loaderscope::inline views {

/// A State's blocks, objects and links, laid out flat and turned round. It holds for as long as the state stays as it
/// is.
class Holders {
public:
    struct Entry {
        NodeId holder{};
        NodeId target{};
        Relation relation = Relation::Owns;
        bool inferred = false;
    };
    struct Object {
        NodeId id{};
        const ObjectState* state = nullptr;
        std::span<const Entry> links;
        bool isFound = false;
        bool isOfBatch = false;
    };

    struct Block {
        NodeId id{};
        const BlockState* state = nullptr;
        bool isFreed = false;
    };

    explicit Holders(const State& state);
    Holders(Holders&&) = default;
    Holders& operator=(Holders&&) = default;

    /// Catches up with the state at the cost of copying the flat lists, where walking its maps would wait for memory at
    /// every node.
    void update(const State& state, UndoLog::Changes changes);

    /// By id, like the blocks.
    std::span<const Block> blocks() const { return blocks_; }
    std::span<const Object> objects() const { return objects_; }
    /// By holder.
    std::span<const Entry> links() const { return byHolder_; }
    /// Oldest holder first.
    std::span<const Entry> of(NodeId target) const;

    /// The shortest chain that keeps `target` alive: its holder, that one's holder, and so on to an object that nothing
    /// holds. Empty if nothing but borrowers points to it.
    std::vector<Entry> whyAlive(NodeId target) const;

private:
    void findLinksOfObjects();

    std::vector<Block> blocks_;
    std::vector<Object> objects_;
    std::vector<Entry> byHolder_;
    mutable std::vector<Entry> byTarget_;  ///< Sorted when it is first needed.
};

}  // namespace loaderscope::inline views
