#include "core/findings/predict/placement_check.h"

#include "core/engine/memory/caching_allocator.h"
#include "core/engine/memory/simulated_segments.h"
#include "core/findings/predict/lanes.h"
#include "core/trace/events/event.h"
#include "core/trace/state/state.h"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>

namespace loaderscope::inline findings {
namespace {

SpaceId spaceConcernedBy(const Event& event, const State& state) {
    if (const auto* block = event.as<event::Allocated>()) return block->space;
    if (const auto* freed = event.as<event::Freed>(); freed && state.block(freed->block))
        return state.block(freed->block)->allocation.space;
    if (const auto* segment = event.as<event::SegmentMapped>()) return segment->space;
    if (const auto* failure = event.as<event::OutOfMemory>()) return failure->space;
    if (const auto* released = event.as<event::CacheReleased>()) return released->space;
    return SpaceId::None;
}

}  // namespace

class PlacementCheck::Model final : private SimulatedSegments {
public:
    Model(const AllocatorSettings& settings, bool prefersLowAddresses)
        : settings_(settings), prefersLowAddresses_(prefersLowAddresses), allocator_(*this, settings) {}

    /// Takes the events of its own GPU, and every change to a segment.
    void apply(const Event& event, const State& state) {
        if (const auto* block = event.as<event::Allocated>()) return allocate(*block, state);
        if (missed_) return;
        if (const auto* freed = event.as<event::Freed>()) return free(freed->block);
        if (const auto* segment = event.as<event::SegmentMapped>()) return noteSegment(*segment, state);
        if (const auto* failure = event.as<event::OutOfMemory>()) return refuse(*failure, state);
        const auto* released = event.as<event::CacheReleased>();
        if (released) isEmptying_ = released->forRequestBytes == 0;
        const std::vector<std::uint32_t> ownerless = lanes_.lanesReleasedBy(event);
        for (const std::uint32_t lane : ownerless) allocator_.releasePool(lane);
        if (!isEmptying_ || (!released && ownerless.empty())) return;
        started_ = true;
        allocator_.releaseFreeSegments(0);
    }

    PlacementScore score;

private:
    void noteSegment(const event::SegmentMapped& segment, const State& state) {
        if (!segment.expandable) offered_ = segment;
        const std::size_t knownLanes = lanes_.all().size();
        const std::uint64_t lane = lanes_.noteSegment(segment, settings_.expandable);
        if (lane == knownLanes && segment.privatePool != 0) allocator_.makePrivate(lane, lanes_.all()[lane].staysFixed);
        // A range that is wholly unmapped is given up, and the next may lie anywhere.
        const auto isOfSamePool = [&](const auto& entry) {
            const event::SegmentMapped& other = entry.second;
            return std::tie(other.space, other.stream, other.privatePool, other.pool) ==
                   std::tie(segment.space, segment.stream, segment.privatePool, segment.pool);
        };
        if (segment.expandable && started_ && std::ranges::count_if(state.segments, isOfSamePool) == 1)
            shiftOf_.erase({lane, segment.pool == "small"});
        if (!segment.preexisting || started_ || segment.bytes == 0) return;
        const Result<std::uint64_t> address = allocator_.addSegment(segment.bytes, lane, segment.pool == "small");
        if (address && segment.expandable)
            shiftOf_.emplace(std::pair(lane, segment.pool == "small"), *address - segment.address);
    }

    void allocate(const event::Allocated& block, const State& state) {
        started_ = started_ || !block.preexisting;
        if (started_) ++score.allocations;
        if (missed_) return;
        const auto segment = state.segments.find(block.segment);
        const bool known = segment != state.segments.end();
        const std::uint64_t lane = lanes_.numberOf(block.stream, known ? segment->second.privatePool : 0);
        std::optional<CachedBlock> placed;
        if (started_) placed = request(block.requestedBytes, lane, state.usage(block.space));
        // The model makes up where an expandable range starts, so there only distances count.
        std::uint64_t shift = 0;
        if (known && segment->second.expandable) {
            const std::pair pool(lane, segment->second.pool == "small");
            shift = shiftOf_.emplace(pool, placed ? placed->address - block.address : 0).first->second;
        }
        if (!started_) placed = allocator_.allocateAt(block.address + shift, block.bytes);
        missed_ = !placed || placed->address != block.address + shift;
        if (missed_) return;
        blocks_[block.block] = *placed;
        if (started_) ++score.placedAlike;
    }

    void free(NodeId id) {
        started_ = true;
        if (const auto block = blocks_.extract(id)) allocator_.free(block.mapped());
    }

    void refuse(const event::OutOfMemory& failure, const State& state) {
        started_ = true;
        missed_ =
            missed_ || request(failure.requestedBytes, lanes_.numberOf(failure.stream, 0), state.usage(failure.space));
    }

    /// The device has room for just what the run held afterwards, so the model retries where the run did.
    std::optional<CachedBlock> request(std::uint64_t bytes, std::uint64_t lane, const SpaceUsage& after) {
        setCapacity(after.reservedBytes);
        const Result<CachedBlock> block = allocator_.allocate(std::max<std::uint64_t>(bytes, 1), lane);
        return block ? std::optional(*block) : std::nullopt;
    }

    Result<std::uint64_t> map(const SegmentRequest& wanted) override {
        const std::uint64_t address = offered_.address;
        const std::uint64_t limit = settings_.expandable ? INT64_MAX : UINT64_MAX;
        const auto next = heldBytesAt_.lower_bound(address + wanted.bytes);
        if (offered_.bytes != wanted.bytes || address > limit - wanted.bytes ||
            (next != heldBytesAt_.begin() && std::prev(next)->first + std::prev(next)->second > address))
            return fail({.cause = "the run got no such segment", .kind = ErrorKind::OutOfMemory});
        LS_TRY(mapPages(wanted.bytes));
        heldBytesAt_[address] = std::exchange(offered_.bytes, 0);
        return address;
    }

    void unmap(std::uint64_t address) override { unmapPages(heldBytesAt_.extract(address).mapped()); }

    std::uint64_t rankOf(std::uint64_t address, std::uint64_t olderSegments) override {
        return prefersLowAddresses_ ? address : olderSegments;
    }

    const AllocatorSettings settings_;
    const bool prefersLowAddresses_;
    CachingAllocator allocator_;
    event::SegmentMapped offered_;
    std::map<std::uint64_t, std::uint64_t> heldBytesAt_;
    LaneTable lanes_;
    std::map<std::pair<std::uint64_t, bool>, std::uint64_t> shiftOf_;
    std::unordered_map<NodeId, CachedBlock> blocks_;
    bool started_ = false;
    bool missed_ = false;
    bool isEmptying_ = false;
};

PlacementCheck::PlacementCheck() = default;
PlacementCheck::~PlacementCheck() = default;

void PlacementCheck::apply(const Event& event, const State& state) {
    // A recorded program's settings are declared again once they are known, before its first segment.
    if (const auto* space = event.as<event::SpaceDeclared>();
        space && space->kind == SpaceKind::Gpu && state.usage(space->space).reservedBytes == 0) {
        const auto settings = AllocatorSettings::parse(space->allocatorSettings).value_or(AllocatorSettings());
        models_[space->space] = {std::make_unique<Model>(settings, false), std::make_unique<Model>(settings, true)};
        return;
    }
    const bool isForAll = event.as<event::SegmentUnmapped>() || event.as<event::SegmentResized>();
    const SpaceId concerned = spaceConcernedBy(event, state);
    for (const auto& [space, models] : models_) {
        if (!isForAll && space != concerned) continue;
        for (const std::unique_ptr<Model>& model : models) model->apply(event, state);
    }
}

PlacementScore PlacementCheck::score(SpaceId space) const {
    const auto models = models_.find(space);
    if (models == models_.end()) return {};
    return std::ranges::max(models->second[0]->score, models->second[1]->score, {}, &PlacementScore::placedAlike);
}

}  // namespace loaderscope::inline findings
