#include "core/analysis/holders.h"

#include <algorithm>
#include <deque>
#include <unordered_map>

namespace loaderscope {

Holders::Holders(const State& state) {
    for (const auto& [id, object] : state.objects) {
        for (const auto& [target, link] : object.links) byTarget_.push_back({id, link, target});
    }
    if (!std::ranges::is_sorted(byTarget_, {}, &Entry::target)) std::ranges::stable_sort(byTarget_, {}, &Entry::target);
}

std::span<const Holders::Entry> Holders::of(NodeId target) const {
    return std::ranges::equal_range(byTarget_, target, {}, &Entry::target);
}

std::vector<Holders::Entry> Holders::whyAlive(NodeId target) const {
    struct Step {
        NodeId held;
        Link link;
    };
    std::unordered_map<NodeId, Step> reached{{target, {}}};
    // Where the holders form a cycle there is no root, and the search ends on the furthest of them.
    NodeId root = target;
    for (std::deque<NodeId> queue{target}; !queue.empty(); queue.pop_front()) {
        root = queue.front();
        bool held = false;
        for (const Entry& entry : of(root)) {
            if (entry.link.relation == Relation::Borrows) continue;
            held = true;
            if (reached.emplace(entry.holder, Step{root, entry.link}).second) queue.push_back(entry.holder);
        }
        if (!held) break;
    }
    std::vector<Entry> chain;
    for (NodeId node = root; node != target; node = reached[node].held) chain.push_back({node, reached[node].link});
    std::ranges::reverse(chain);
    return chain;
}

}  // namespace loaderscope
