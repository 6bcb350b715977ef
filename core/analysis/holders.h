#pragma once

#include "core/state/state.h"

#include <unordered_map>

namespace loaderscope {

/// A State's links, turned round.
class Holders {
public:
    struct Entry {
        NodeId holder{};
        Link link;
    };

    explicit Holders(const State& state);

    /// Oldest holder first.
    const std::vector<Entry>& of(NodeId target) const;

    /// The shortest chain that keeps `target` alive: its holder, that one's holder, and so on to an object that nothing
    /// holds. Empty if nothing but borrowers points to it.
    std::vector<Entry> whyAlive(NodeId target) const;

private:
    std::unordered_map<NodeId, std::vector<Entry>> byTarget_;
};

}  // namespace loaderscope
