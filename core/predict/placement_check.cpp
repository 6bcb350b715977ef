#include "core/predict/placement_check.h"

#include "core/events/event.h"
#include "core/memory/caching_allocator.h"
#include "core/memory/paper_source.h"
#include "core/state/state.h"

#include <optional>
#include <unordered_map>
#include <utility>

namespace loaderscope {

class PlacementCheck::Model final : private PaperSource {
public:
    explicit Model(const AllocatorSettings& settings) : settings_(settings), allocator_(*this, settings) {}

    void noteSegment(const event::SegmentMapped& segment) {
        if (!segment.expandable) offered_ = segment;
        if (!segment.preexisting || started_ || segment.bytes == 0) return;
        const std::uint64_t lane = laneOf(segment.stream, segment.privatePool);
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
        const std::uint64_t lane = laneOf(block.stream, known ? segment->second.privatePool : 0);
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
        missed_ = missed_ || request(failure.requestedBytes, laneOf(failure.stream, 0), state.usage(failure.space));
    }

    void emptyCache() {
        started_ = true;
        allocator_.releaseFreeSegments(0);
    }

    PlacementScore score;

private:
    /// The device has room for just what the run held afterwards, so the model retries where the run did.
    std::optional<CachedBlock> request(std::uint64_t bytes, std::uint64_t lane, const SpaceUsage& after) {
        setCapacity(after.reservedBytes);
        const Result<CachedBlock> block = allocator_.allocate(std::max<std::uint64_t>(bytes, 1), lane);
        return block ? std::optional(*block) : std::nullopt;
    }

    std::uint64_t laneOf(std::uint64_t stream, std::uint64_t privatePool) {
        const std::uint64_t lane = lanes_.try_emplace({stream, privatePool}, lanes_.size()).first->second;
        if (privatePool != 0) allocator_.makePrivate(lane);
        return lane;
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

    const AllocatorSettings settings_;
    CachingAllocator allocator_;
    event::SegmentMapped offered_;
    std::map<std::uint64_t, std::uint64_t> heldBytesAt_;
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> lanes_;
    std::map<std::pair<std::uint64_t, bool>, std::uint64_t> shiftOf_;
    std::unordered_map<NodeId, CachedBlock> blocks_;
    bool started_ = false;
    bool missed_ = false;
};

PlacementCheck::PlacementCheck() = default;
PlacementCheck::~PlacementCheck() = default;

void PlacementCheck::apply(const Event& event, const State& state) {
    // A recorded program's settings are declared again once they are known, before its first segment.
    if (const auto* space = event.as<event::SpaceDeclared>();
        space && space->kind == SpaceKind::Gpu && state.usage(space->space).reservedBytes == 0) {
        models_[space->space] =
            std::make_unique<Model>(AllocatorSettings::parse(space->allocatorSettings).value_or(AllocatorSettings()));
    } else if (const auto* segment = event.as<event::SegmentMapped>(); segment && modelOf(segment->space)) {
        modelOf(segment->space)->noteSegment(*segment);
    } else if (const auto* block = event.as<event::Allocated>(); block && modelOf(block->space)) {
        modelOf(block->space)->allocate(*block, state);
    } else if (const auto* freed = event.as<event::Freed>(); freed && state.block(freed->block)) {
        if (Model* model = modelOf(state.block(freed->block)->allocation.space)) model->free(freed->block);
    } else if (const auto* failure = event.as<event::OutOfMemory>(); failure && modelOf(failure->space)) {
        modelOf(failure->space)->refuse(*failure, state);
    } else if (const auto* released = event.as<event::CacheReleased>(); released && modelOf(released->space)) {
        if (released->forRequestBytes == 0) modelOf(released->space)->emptyCache();
    }
}

PlacementCheck::Model* PlacementCheck::modelOf(SpaceId space) const {
    const auto found = models_.find(space);
    return found == models_.end() ? nullptr : found->second.get();
}

PlacementScore PlacementCheck::score(SpaceId space) const {
    return modelOf(space) ? modelOf(space)->score : PlacementScore();
}

}  // namespace loaderscope
