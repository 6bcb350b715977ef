#include "core/analysis/holders.h"

#include <algorithm>
#include <deque>

namespace loaderscope {

Holders::Holders(const State& state) {
    for (const auto& [id, object] : state.objects) {
        for (const auto& [target, link] : object.links) byTarget_[target].push_back({id, link});
    }
}

const std::vector<Holders::Entry>& Holders::of(NodeId target) const {
    static const std::vector<Entry> none;
    const auto found = byTarget_.find(target);
    return found == byTarget_.end() ? none : found->second;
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
