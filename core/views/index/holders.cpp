#include "core/views/index/holders.h"

#include <algorithm>
#include <deque>
#include <ranges>
#include <unordered_map>

namespace loaderscope::inline views {
namespace {

using LinkKey = std::pair<NodeId, NodeId>;

Holders::Object flatObject(NodeId id, const ObjectState& object) {
    return {.id = id,
            .state = &object,
            .isFound = object.creation.isFound,
            .isOfBatch = object.creation.batch != BatchId::None};
}

/// Puts what `current` gives for each of the keys, if anything, in the place of the entry with that key.
template <class Entry, class Key, class KeyOf, class Current>
void patch(std::vector<Entry>& entries, std::vector<Key> keys, KeyOf keyOf, Current current) {
    std::ranges::sort(keys);
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    std::vector<Entry> fresh;
    auto kept = entries.begin();
    auto next = entries.begin();
    for (const Key& key : keys) {
        const auto found = std::ranges::lower_bound(next, entries.end(), key, {}, keyOf);
        kept = kept == next ? found : std::move(next, found, kept);
        next = found != entries.end() && std::invoke(keyOf, *found) == key ? found + 1 : found;
        if (const std::optional<Entry> entry = current(key)) fresh.push_back(*entry);
    }
    entries.erase(kept, next);
    // Merged from the back, in place. New nodes have the highest ids, so little moves.
    const auto keptCount = std::ssize(entries);
    entries.resize(entries.size() + fresh.size());
    auto keptEnd = entries.begin() + keptCount;
    auto end = entries.end();
    for (const Entry& entry : fresh | std::views::reverse) {
        const auto later = std::ranges::lower_bound(entries.begin(), keptEnd, std::invoke(keyOf, entry), {}, keyOf);
        end = std::move_backward(later, keptEnd, end);
        keptEnd = later;
        *--end = entry;
    }
}

}  // namespace

Holders::Holders(const State& state) {
    blocks_.reserve(state.blocks.size());
    objects_.reserve(state.objects.size());
    byHolder_.reserve(2 * state.objects.size());
    for (const auto& [id, block] : state.blocks) blocks_.push_back({id, &block, !block.live()});
    for (const auto& [id, object] : state.objects) {
        objects_.push_back(flatObject(id, object));
        for (const auto& [target, link] : object.links) byHolder_.push_back({id, target, link.relation, link.inferred});
    }
    findLinksOfObjects();
}

void Holders::findLinksOfObjects() {
    std::span<const Entry> rest = byHolder_;
    for (Object& object : objects_) {
        std::size_t count = 0;
        while (count < rest.size() && rest[count].holder == object.id) ++count;
        object.links = rest.first(count);
        rest = rest.subspan(count);
    }
}

void Holders::update(const State& state, UndoLog::Changes changes) {
    for (const NodeId id : changes.objects) {
        for (const Entry& link : std::ranges::equal_range(byHolder_, id, {}, &Entry::holder))
            changes.links.emplace_back(id, link.target);
        if (const ObjectState* object = state.object(id)) {
            for (const auto& [target, link] : object->links) changes.links.emplace_back(id, target);
        }
    }
    patch(blocks_, std::move(changes.blocks), &Block::id, [&](NodeId id) {
        const BlockState* block = state.block(id);
        return block ? std::optional(Block{id, block, !block->live()}) : std::nullopt;
    });
    patch(objects_, std::move(changes.objects), &Object::id, [&](NodeId id) {
        const ObjectState* object = state.object(id);
        return object ? std::optional(flatObject(id, *object)) : std::nullopt;
    });
    const auto linkBetween = [&](NodeId holder, NodeId target) -> std::optional<Entry> {
        const ObjectState* object = state.object(holder);
        if (!object || !object->links.contains(target)) return std::nullopt;
        const Link& link = object->links.at(target);
        return Entry{holder, target, link.relation, link.inferred};
    };
    patch(
        byHolder_, changes.links, [](const Entry& link) { return LinkKey(link.holder, link.target); },
        [&](LinkKey key) { return linkBetween(key.first, key.second); });
    findLinksOfObjects();
    if (byTarget_.empty()) return;
    for (LinkKey& key : changes.links) std::swap(key.first, key.second);
    patch(
        byTarget_, std::move(changes.links), [](const Entry& link) { return LinkKey(link.target, link.holder); },
        [&](LinkKey key) { return linkBetween(key.second, key.first); });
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
