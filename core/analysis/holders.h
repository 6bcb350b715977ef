#pragma once

#include "core/state/state.h"

#include <span>

namespace loaderscope {

/// A State's links, turned round.
class Holders {
public:
    struct Entry {
        NodeId holder{};
        Link link;
        NodeId target{};
    };

    explicit Holders(const State& state);

    /// By target.
    std::span<const Entry> all() const { return byTarget_; }
    /// Oldest holder first.
    std::span<const Entry> of(NodeId target) const;

    /// The shortest chain that keeps `target` alive: its holder, that one's holder, and so on to an object that nothing
    /// holds. Empty if nothing but borrowers points to it.
    std::vector<Entry> whyAlive(NodeId target) const;

private:
    std::vector<Entry> byTarget_;
};

}  // namespace loaderscope
