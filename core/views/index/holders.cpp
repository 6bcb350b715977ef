#include "core/views/index/holders.h"

#include <algorithm>
#include <deque>
#include <unordered_map>

namespace loaderscope::inline views {

Holders::Holders(const State& state) {
    std::vector<std::size_t> ends;
    ends.reserve(state.objects.size());
    objects_.reserve(state.objects.size());
    byHolder_.reserve(2 * state.objects.size());
    for (const auto& [id, object] : state.objects) {
        objects_.push_back({.id = id,
                            .state = &object,
                            .isFound = object.creation.isFound,
                            .isOfBatch = object.creation.batch != BatchId::None});
        for (const auto& [target, link] : object.links) byHolder_.push_back({id, target, link.relation, link.inferred});
        ends.push_back(byHolder_.size());
    }
    for (std::size_t at = 0, start = 0; at < ends.size(); start = ends[at++])
        objects_[at].links = links().subspan(start, ends[at] - start);
}

std::span<const Holders::Entry> Holders::of(NodeId target) const {
    if (target == NodeId::None) return {};
    if (byTarget_.empty()) {
        byTarget_ = byHolder_;
        std::ranges::stable_sort(byTarget_, {}, &Entry::target);
    }
    return std::ranges::equal_range(byTarget_, target, {}, &Entry::target);
}

std::vector<Holders::Entry> Holders::whyAlive(NodeId target) const {
    // By holder, the link that led to it.
    std::unordered_map<NodeId, Entry> reached{{target, {}}};
    // Where the holders form a cycle there is no root, and the search ends on the furthest of them.
    NodeId root = target;
    for (std::deque<NodeId> queue{target}; !queue.empty(); queue.pop_front()) {
        root = queue.front();
        bool held = false;
        for (const Entry& entry : of(root)) {
            if (entry.relation == Relation::Borrows) continue;
            held = true;
            if (reached.emplace(entry.holder, entry).second) queue.push_back(entry.holder);
        }
        if (!held) break;
    }
    std::vector<Entry> chain;
    for (NodeId node = root; node != target; node = chain.back().target) chain.push_back(reached[node]);
    std::ranges::reverse(chain);
    return chain;
}

}  // namespace loaderscope::inline views
