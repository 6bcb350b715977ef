#include "core/views/ownership/neighbour_lives.h"

#include "core/trace/events/event.h"
#include "core/views/index/holders.h"
#include "core/views/index/run_index.h"
#include "core/views/naming.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace loaderscope::inline views {
namespace {

constexpr std::size_t maxLifeBars = 24;
constexpr std::size_t maxMisuseMarks = 24;
constexpr std::size_t maxJudgedLinks = 1024;

std::set<NodeId> neighboursOf(const State& state, const Holders& holders, NodeId centre) {
    std::set<NodeId> nodes;
    for (const Holders::Entry& entry : holders.whyAlive(centre)) nodes.insert(entry.holder);
    for (const Holders::Entry& entry : holders.of(centre)) nodes.insert(entry.holder);
    if (const BlockState* block = state.block(centre)) {
        for (const Release& release : block->releases) nodes.insert(release.by().object);
    }
    if (const ObjectState* object = state.object(centre)) {
        nodes.insert(object->creation.source);
        for (const auto& [target, link] : object->links) nodes.insert(target);
    }
    return nodes;
}

/// When the object came to point at freed memory that it did not free first itself.
std::optional<Sequence> danglingSince(const State& state, NodeId id, NodeId centre) {
    std::vector<NodeId> targets;
    if (const ObjectState* object = state.object(id)) {
        // Of a large container's items, only the one that the bars are about is looked at.
        if (object->links.size() <= maxJudgedLinks)
            std::ranges::copy(object->links | std::views::keys, std::back_inserter(targets));
        else if (object->links.contains(centre))
            targets.push_back(centre);
    }
    if (const BlockState* block = state.block(centre)) {
        if (std::ranges::any_of(block->releases, [&](const Release& release) { return release.by().object == id; }))
            targets.push_back(centre);
    }
    for (const NodeId target : targets) {
        const BlockState* block = state.block(target);
        if (block && !block->live() && block->releases.front().by().object != id)
            return block->releases.front().at.sequence;
    }
    return std::nullopt;
}

}  // namespace

NeighbourLives queryNeighbourLives(const RunIndex& run, NodeId centre) {
    NeighbourLives lives;
    if (!run.node(centre)) return lives;
    std::vector<NodeId> nodes{centre};
    for (const NodeId id : neighboursOf(run.state(), run.holders(), centre)) {
        if (id == centre || !run.node(id)) continue;
        if (nodes.size() < maxLifeBars)
            nodes.push_back(id);
        else
            ++lives.leftOut;
    }

    const auto misusesOf = [&](NodeId id) {
        std::vector<Sequence> misuses = run.range().misusesOf(id);
        misuses.resize(std::min(misuses.size(), maxMisuseMarks));
        return misuses;
    };
    std::set<Sequence> distinct{run.cursor()};
    for (const NodeId id : nodes) {
        distinct.insert(run.node(id)->created);
        if (run.node(id)->ended) distinct.insert(*run.node(id)->ended);
        for (const Sequence misuse : misusesOf(id)) distinct.insert(misuse);
    }
    const std::vector<Sequence> moments(distinct.begin(), distinct.end());
    const auto position = [&](Sequence sequence) {
        return static_cast<double>(std::ranges::lower_bound(moments, sequence) - moments.begin()) /
               static_cast<double>(moments.size());
    };

    lives.cursor = position(run.cursor());
    for (const NodeId id : nodes) {
        const NodeRecord record = *run.node(id);
        const Event creation = run.eventAt(record.created);
        const auto* object = creation.as<event::ObjectCreated>();
        LifeBar bar{.node = id,
                    .name = nodeName(run, id),
                    .isBlock = !object,
                    .start = position(record.created),
                    .end = record.ended ? position(*record.ended) : 1};
        if (object) bar.note = originOf(run.catalog(), *object, creation.stamp.stack);
        if (object && object->isFound) bar.note = "seen here, and may be older";
        if (bar.note.empty())
            bar.note = record.ended ? "lives " + spanName(record.endedNs - record.createdNs, run.catalog().hasClock())
                       : run.range().end() == run.eventCount() ? "alive at the run's last event"
                                                               : "lives on";
        if (const auto since = danglingSince(run.state(), id, centre))
            bar.danglesFrom = std::clamp(position(*since), bar.start, bar.end);
        for (const Sequence misuse : misusesOf(id)) bar.misuses.push_back(position(misuse));
        lives.bars.push_back(std::move(bar));
    }
    return lives;
}

}  // namespace loaderscope::inline views
