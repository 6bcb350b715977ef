#include "core/trace/state/undo_log.h"

#include <ranges>
#include <utility>

namespace loaderscope::inline trace {
namespace {

constexpr std::uint64_t eventsPerPage = 2048;

State withoutNodes(State& state) {
    auto blocks = std::exchange(state.blocks, {});
    auto objects = std::exchange(state.objects, {});
    State rest = state;
    state.blocks = std::move(blocks);
    state.objects = std::move(objects);
    return rest;
}

template <class Node> std::unique_ptr<Node> copyOf(const Node* node) {
    return node ? std::make_unique<Node>(*node) : nullptr;
}

template <class Map, class Holder> void restore(Map& map, NodeId id, Holder& was) {
    if (was)
        map.insert_or_assign(id, std::move(*was));
    else
        map.erase(id);
}

}  // namespace

void UndoLog::apply(State& state, const Event& event) {
    if (state.eventCount != endCount_) forget();
    // Nobody may be asking for them.
    if (changes_ && changes_->blocks.size() + changes_->objects.size() + changes_->links.size() > reachEvents)
        changes_.reset();
    if (pages_.empty() || state.eventCount - pages_.back().start.eventCount == eventsPerPage) {
        if (pages_.size() * eventsPerPage > reachEvents) pages_.pop_front();
        pages_.push_back({withoutNodes(state)});
    }
    state.apply(event, this);
    endCount_ = state.eventCount;
}

bool UndoLog::rewind(State& state, std::uint64_t eventCount) {
    if (state.eventCount != endCount_ || pages_.empty() || pages_.front().start.eventCount > eventCount) return false;
    for (; state.eventCount > eventCount; pages_.pop_back()) undo(std::move(pages_.back()), state);
    endCount_ = state.eventCount;
    return true;
}

void UndoLog::undo(Page page, State& state) {
    for (auto& change : page.changes | std::views::reverse) {
        if (auto* block = std::get_if<NodeWas<BlockState>>(&change)) {
            restore(state.blocks, block->id, block->node);
            if (changes_) changes_->blocks.push_back(block->id);
        } else if (auto* object = std::get_if<NodeWas<ObjectState>>(&change)) {
            restore(state.objects, object->id, object->node);
            if (changes_) changes_->objects.push_back(object->id);
        } else if (auto* link = std::get_if<LinkWas>(&change)) {
            restore(state.objects.at(link->holder).links, link->target, link->link);
            if (changes_) changes_->links.emplace_back(link->holder, link->target);
        }
    }
    page.start.blocks = std::move(state.blocks);
    page.start.objects = std::move(state.objects);
    state = std::move(page.start);
}

std::optional<UndoLog::Changes> UndoLog::takeChanges(const State& state) {
    if (state.eventCount != endCount_) forget();
    endCount_ = state.eventCount;
    return std::exchange(changes_, Changes{});
}

void UndoLog::forget() {
    pages_.clear();
    changes_.reset();
}

void UndoLog::noteBlock(const State& state, NodeId id) {
    if (changes_) changes_->blocks.push_back(id);
    pages_.back().changes.emplace_back(NodeWas<BlockState>{id, copyOf(state.block(id))});
}

void UndoLog::noteObject(const State& state, NodeId id) {
    if (changes_) changes_->objects.push_back(id);
    pages_.back().changes.emplace_back(NodeWas<ObjectState>{id, copyOf(state.object(id))});
}

void UndoLog::noteLink(const ObjectState& holder, NodeId target) {
    if (changes_) changes_->links.emplace_back(holder.creation.object, target);
    const auto link = holder.links.find(target);
    pages_.back().changes.emplace_back(LinkWas{
        holder.creation.object, target, link == holder.links.end() ? std::nullopt : std::optional(link->second)});
}

}  // namespace loaderscope::inline trace
