#include "core/trace/state/state.h"

#include "core/trace/events/event.h"
#include "core/trace/state/undo_log.h"

#include <utility>

namespace loaderscope::inline trace {
namespace {

template <class Map> auto* lookUp(Map& map, typename Map::key_type key) {
    const auto found = map.find(key);
    return found == map.end() ? nullptr : &found->second;
}

/// The effect of each kind of event on a State.
class Transition {
public:
    Transition(State& state, UndoLog* undoLog) : state_(state), undoLog_(undoLog) {}

    void forgetWhatEnded() {
        for (const NodeId node : state_.endedNodes) {
            if (const ObjectState* object = state_.object(node); object && object->destroyed) {
                for (const auto& [target, link] : object->links) dropHolder(target);
                noteObject(node);
                state_.objects.erase(node);
            }
            forgetIfUnheld(node);
        }
        state_.endedNodes.clear();
        if (state_.endedBatch != BatchId::None) state_.batches.erase(std::exchange(state_.endedBatch, BatchId::None));
    }

    void advanceClock(const Event& event) {
        state_.now.timeNs = state_.timeAfter(event);
        state_.lastStampNs = std::max(state_.lastStampNs, event.stamp.timeNs);
        state_.now.sequence = state_.eventCount++;
        state_.now.stack = event.stamp.stack;
        state_.now.thread = event.stamp.thread;
    }

    template <class Other> void operator()(const Other&) {}

    void operator()(const event::PauseBegan&) { state_.paused = true; }
    void operator()(const event::PauseEnded&) { state_.paused = false; }

    void operator()(const event::CounterRead& counter) {
        if (counter.name == event::CounterRead::deviceUsedBytes)
            state_.spaces[counter.space].deviceUsedBytes = counter.value;
        if (counter.name == event::CounterRead::deviceBusyPercent)
            state_.spaces[counter.space].deviceBusyPercent = counter.value;
        if (counter.name == event::CounterRead::allocatedBytes)
            state_.spaces[counter.space].allocatedBytes = counter.value;
        if (counter.name == event::CounterRead::reservedBytes)
            state_.spaces[counter.space].reservedBytes = counter.value;
    }

    void operator()(const event::SegmentMapped& mapped) {
        if (state_.segments.emplace(mapped.segment, mapped).second)
            state_.spaces[mapped.space].reservedBytes += mapped.bytes;
    }

    void operator()(const event::SegmentUnmapped& unmapped) {
        if (const auto segment = state_.segments.extract(unmapped.segment)) {
            state_.spaces[segment.mapped().space].reservedBytes -= segment.mapped().bytes;
        }
    }

    void operator()(const event::SegmentResized& resized) {
        (*this)(event::SegmentUnmapped{resized.absorbed});
        if (event::SegmentMapped* segment = lookUp(state_.segments, resized.segment)) {
            state_.spaces[segment->space].reservedBytes += resized.bytes - segment->bytes;
            segment->address = resized.address;
            segment->bytes = resized.bytes;
        }
    }

    void operator()(const event::FreeDeferred& deferred) {
        if (BlockState* block = blockToChange(deferred.block)) block->freeDeferred = true;
    }

    void operator()(const event::BlockAssigned& assigned) {
        if (BlockState* block = blockToChange(assigned.block)) block->allocation.batch = assigned.batch;
    }

    void operator()(const event::Allocated& allocation) {
        if (!addBlock(allocation)) return;
        SpaceUsage& usage = state_.spaces[allocation.space];
        usage.allocatedBytes += allocation.bytes;
        if (allocation.segment == SegmentId::None) usage.reservedBytes += allocation.bytes;
    }

    void operator()(const event::Freed& freed) {
        const auto entry = state_.shortcuts.find(state_.blocks, freed.block);
        if (entry == state_.blocks.end()) return;
        noteBlock(freed.block);
        BlockState* block = &entry->second;
        if (block->live()) {
            SpaceUsage& usage = state_.spaces[block->allocation.space];
            usage.allocatedBytes -= block->allocation.bytes;
            if (block->allocation.segment == SegmentId::None) usage.reservedBytes -= block->allocation.bytes;
        }
        block->releases.push_back(state_.releaseBy(freed.by));
        state_.endedNodes.push_back(freed.block);
    }

    void operator()(const event::BlockRecalled& recalled) {
        const auto earlier = [&](std::uint64_t agoNs, StackId stack) {
            Moment moment = state_.now;
            moment.timeNs -= static_cast<std::int64_t>(std::min(agoNs, static_cast<std::uint64_t>(moment.timeNs)));
            moment.stack = stack;
            return moment;
        };
        const Moment allocated = earlier(recalled.allocatedAgoNs, recalled.allocatedStack);
        const Release release{earlier(recalled.freedAgoNs, recalled.freedStack),
                              std::make_shared<Release::Freer>(Release::Freer{recalled.by, allocated})};
        noteBlock(recalled.allocation.block);
        state_.blocks.emplace(recalled.allocation.block, BlockState{recalled.allocation, allocated, {release}});
    }

    void operator()(const event::ObjectCreated& creation) {
        noteObject(creation.object);
        state_.objects.emplace(creation.object, ObjectState{creation, state_.now});
    }

    void operator()(const event::ObjectDestroyed& destruction) {
        if (ObjectState* object = objectToChange(destruction.object)) {
            object->destroyed = true;
            state_.endedNodes.push_back(destruction.object);
        }
    }

    void operator()(const event::Linked& linked) {
        ObjectState* holder = lookUp(state_.objects, linked.holder);
        BlockState* block = blockToChange(linked.target);
        if (!holder || (!block && !state_.object(linked.target))) return;
        if (undoLog_) undoLog_->noteLink(*holder, linked.target);
        const bool isNew =
            holder->links.insert_or_assign(linked.target, Link{linked.relation, linked.inferred, state_.now}).second;
        if (isNew && block) ++block->holders;
    }

    void operator()(const event::Unlinked& unlinked) {
        ObjectState* holder = lookUp(state_.objects, unlinked.holder);
        if (holder && undoLog_) undoLog_->noteLink(*holder, unlinked.target);
        if (holder && holder->links.erase(unlinked.target) != 0) dropHolder(unlinked.target);
    }

    void operator()(const event::TensorDescribed& tensor) {
        if (ObjectState* object = objectToChange(tensor.object)) object->tensor = tensor;
    }

    void operator()(const event::BatchBegan& began) { state_.batches.emplace(began.batch, BatchState{began}); }
    void operator()(const event::BatchReady& ready) { setPhase(ready.batch, BatchPhase::Ready); }

    void operator()(const event::BatchDelivered& delivered) {
        setPhase(delivered.batch, BatchPhase::Delivered);
        ++state_.now.batchesDelivered;
    }

    void operator()(const event::BatchConsumed& consumed) {
        setPhase(consumed.batch, BatchPhase::Consumed);
        state_.endedBatch = consumed.batch;
    }

private:
    void noteBlock(NodeId id) {
        if (undoLog_) undoLog_->noteBlock(state_, id);
    }
    void noteObject(NodeId id) {
        if (undoLog_) undoLog_->noteObject(state_, id);
    }
    BlockState* blockToChange(NodeId id) {
        noteBlock(id);
        return lookUp(state_.blocks, id);
    }
    ObjectState* objectToChange(NodeId id) {
        noteObject(id);
        return lookUp(state_.objects, id);
    }

    /// False if its id is taken.
    bool addBlock(const event::Allocated& allocation) {
        noteBlock(allocation.block);
        const std::size_t before = state_.blocks.size();
        // Ids mostly rise, so the hint is mostly right.
        state_.shortcuts.insert(state_.blocks, state_.blocks.end(), allocation.block, [&](BlockState& block) {
            block.releases.clear();  // Its room is kept.
            block = {allocation, state_.now, std::move(block.releases)};
        });
        return state_.blocks.size() > before;
    }

    void setPhase(BatchId id, BatchPhase phase) {
        if (BatchState* batch = lookUp(state_.batches, id)) batch->phase = phase;
    }

    void dropHolder(NodeId target) {
        if (BlockState* block = blockToChange(target)) --block->holders;
        forgetIfUnheld(target);
    }

    void forgetIfUnheld(NodeId id) {
        const BlockState* block = state_.block(id);
        if (!block || block->live() || block->holders > 0) return;
        noteBlock(id);
        state_.shortcuts.erase(state_.blocks, state_.shortcuts.find(state_.blocks, id));
    }

    State& state_;
    UndoLog* undoLog_;
};

}  // namespace

const event::ObjectCreated& Release::by() const {
    static const event::ObjectCreated unknown;
    return freer ? freer->creation : unknown;
}

void State::apply(const Event& event, UndoLog* undoLog) {
    Transition transition(*this, undoLog);
    transition.forgetWhatEnded();
    transition.advanceClock(event);
    std::visit(transition, event.body);
}

std::int64_t State::timeAfter(const Event& event) const {
    const bool passes = event.stamp.timeNs > lastStampNs && lastStampNs != 0 && !event.as<event::PauseEnded>();
    return passes ? now.timeNs + (event.stamp.timeNs - lastStampNs) : now.timeNs;
}

const BlockState* State::block(NodeId id) const {
    const auto newest = shortcuts.newestWith(id);
    return newest ? &(*newest)->second : lookUp(blocks, id);
}

const ObjectState* State::object(NodeId id) const {
    return lookUp(objects, id);
}

const BatchState* State::batch(BatchId id) const {
    return lookUp(batches, id);
}

Release State::releaseBy(NodeId freer) const {
    const ObjectState* by = freer == NodeId::None ? nullptr : object(freer);
    return {now, by ? std::make_shared<Release::Freer>(Release::Freer{by->creation, by->created}) : nullptr};
}

SpaceUsage State::usage(SpaceId id) const {
    const SpaceUsage* found = lookUp(spaces, id);
    SpaceUsage usage = found ? *found : SpaceUsage{};
    // The device is read only now and then, so its figure may be older than the newest segments.
    if (usage.deviceUsedBytes) usage.deviceUsedBytes = std::max(*usage.deviceUsedBytes, usage.reservedBytes);
    return usage;
}

}  // namespace loaderscope::inline trace
