#include "core/trace/file/thinning.h"

#include "core/trace/events/event.h"
#include "core/trace/file/trace_reader.h"
#include "core/trace/file/trace_writer.h"

#include <bit>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace loaderscope::inline trace {
namespace {

constexpr std::int64_t maxSpans = 200;

/// Whether an event of the middle is needed to get from the state after the head to that before the tail, or is of a
/// batch that there is room for.
class Sieve {
public:
    Sieve(const State& head, const State& tail, const Thinning& thinning, const TraceWriter& copy)
        : head_(head), tail_(tail), thinning_(thinning), copy_(copy) {
        for (const auto& [batch, state] : head.batches) openBatches_.emplace(batch, true);
    }

    template <class Kind> bool operator()(const Kind&) { return Kind::declaration.retention == Retention::Always; }
    bool operator()(std::monostate) { return false; }

    /// Each worker says this again in each epoch.
    bool operator()(const event::StageLocated& located) {
        return stages_.emplace(located.loader, located.stage).second;
    }
    /// They are kept ever more sparsely, so that memory's owners can be followed through the whole run.
    bool operator()(const event::CensusTaken& census) {
        constexpr std::uint64_t keptOfEachDoubling = 32;
        const std::uint64_t seen = censuses_++;
        return census.owners.empty() || seen % std::bit_ceil(seen / keptOfEachDoubling + 1) == 0;
    }
    bool operator()(const event::SegmentMapped& mapped) { return tail_.segments.contains(mapped.segment); }
    bool operator()(const event::SegmentResized& resized) {
        return tail_.segments.contains(resized.segment) || head_.segments.contains(resized.absorbed);
    }
    bool operator()(const event::SegmentUnmapped& unmapped) { return head_.segments.contains(unmapped.segment); }
    bool operator()(const event::Allocated& block) {
        return tail_.block(block.block) && admit(block.block, block.bytes >= MiB);
    }
    bool operator()(const event::Freed& freed) { return head_.block(freed.block) || kept_.contains(freed.block); }
    bool operator()(const event::BlockAssigned& assigned) { return tail_.block(assigned.block) != nullptr; }
    bool operator()(const event::ObjectCreated& created) {
        return tail_.object(created.object) && admit(created.object, false);
    }
    bool operator()(const event::ObjectDestroyed& destroyed) {
        return head_.object(destroyed.object) || kept_.contains(destroyed.object);
    }
    bool operator()(const event::Linked& link) { return holds(tail_, link.holder, link.target); }
    bool operator()(const event::Unlinked& link) { return holds(head_, link.holder, link.target); }
    bool operator()(const event::TensorDescribed& tensor) { return kept_.contains(tensor.object); }
    bool operator()(const event::BatchBegan& began) {
        const bool lasts = tail_.batch(began.batch) != nullptr;
        if (!lasts && !hasRoomForBatches()) return false;
        return openBatches_.emplace(began.batch, lasts || copy_.sizeBytes() < thinning_.samplesUpToBytes).second;
    }
    bool operator()(const event::SampleRead& read) {
        const auto batch = openBatches_.find(read.batch);
        return batch != openBatches_.end() && batch->second;
    }
    bool operator()(const event::BatchReady& ready) { return openBatches_.contains(ready.batch); }
    bool operator()(const event::BatchDelivered& delivered) { return openBatches_.contains(delivered.batch); }
    bool operator()(const event::BatchConsumed& consumed) { return openBatches_.erase(consumed.batch) > 0; }
    bool operator()(const event::LossSeen&) { return hasRoomForBatches(); }
    bool operator()(const event::StepTaken&) { return hasRoomForBatches(); }

private:
    static bool holds(const State& state, NodeId holder, NodeId target) {
        const ObjectState* object = state.object(holder);
        return object && object->links.contains(target);
    }

    bool hasRoomForBatches() const { return copy_.sizeBytes() < thinning_.batchesUpToBytes; }

    bool admit(NodeId node, bool isLarge) {
        return (isLarge || kept_.size() < thinning_.maxKeptNodes) && kept_.insert(node).second;
    }

    const State& head_;
    const State& tail_;
    const Thinning& thinning_;
    const TraceWriter& copy_;
    std::unordered_map<BatchId, bool> openBatches_;  ///< Those that are kept, and whether their samples are.
    std::uint64_t censuses_ = 0;
    std::unordered_set<NodeId> kept_;
    std::set<std::pair<LoaderId, std::string>> stages_;
};

/// Adds up the events that are dropped, earlier summaries among them.
class SpanTally {
public:
    SpanTally(State start, std::int64_t spanNs, TraceWriter& to)
        : state_(std::move(start)), spanNs_(spanNs), startNs_(state_.now.timeNs), to_(to) {}

    void add(const Event& event, bool isKept) {
        state_.apply(event);
        if (const auto* earlier = event.as<event::SpanSummarised>())
            span_.add(*earlier);
        else if (!isKept)
            ++span_.events;
        if (event.as<event::SampleRead>() && !isKept) ++span_.samples;
        if (const auto* delivered = event.as<event::BatchDelivered>(); delivered && !isKept) {
            ++span_.batches;
            span_.waitNs += delivered->waitNs;
        }
        if (const auto* allocated = event.as<event::Allocated>())
            span_.peakHostBytes = std::max(span_.peakHostBytes, state_.usage(allocated->space).allocatedBytes);
        if (state_.now.timeNs - startNs_ >= spanNs_) close();
    }

    void close() {
        span_.durationNs = static_cast<std::uint64_t>(state_.now.timeNs - std::exchange(startNs_, state_.now.timeNs));
        to_.append(Event({state_.lastStampNs}, std::exchange(span_, {})));
    }

private:
    State state_;
    std::int64_t spanNs_;
    std::int64_t startNs_;
    TraceWriter& to_;
    event::SpanSummarised span_;
};

/// A sample's file takes several times the room of its index, from which the dataset can tell it again.
Event withoutFile(Event event) {
    if (auto* read = std::get_if<event::SampleRead>(&event.body)) {
        read->file.clear();
        read->offsetBytes.reset();
        read->bytes = 0;
    }
    return event;
}

}  // namespace

Result<void> copyThinned(TraceReader& from, const Thinning& thinning, TraceWriter& to) {
    State head;
    State tail;
    LS_TRY(from.seek(head, thinning.headEnd));
    LS_TRY(from.seek(tail, thinning.tailStart));
    const auto copy = [&](const Event& event) { to.append(event); };
    LS_TRY(from.forEach(0, thinning.headEnd, copy));

    Sieve sieve(head, tail, thinning, to);
    SpanTally tally(head, (tail.now.timeNs - head.now.timeNs) / maxSpans + 1, to);
    // An empty span marks where the detail stops.
    tally.close();
    LS_TRY(from.forEach(thinning.headEnd, thinning.tailStart, [&](const Event& event) {
        const bool isKept = std::visit(sieve, event.body);
        if (isKept) to.append(withoutFile(event));
        tally.add(event, isKept);
    }));
    tally.close();

    LS_TRY(from.forEach(thinning.tailStart, from.eventCount(), copy));
    return to.flush();
}

}  // namespace loaderscope::inline trace
