#include "core/findings/predict/replay.h"

#include "core/engine/memory/caching_allocator.h"
#include "core/engine/memory/simulated_segments.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

namespace loaderscope::inline findings {
namespace {

/// Where the rule is by address, each segment is ranked as if it lay where the run's did.
class ReplaySource final : public SimulatedSegments {
public:
    explicit ReplaySource(std::span<const std::uint64_t> addresses) : addresses_(addresses) {}

    std::uint64_t rankOf(std::uint64_t /*address*/, std::uint64_t olderSegments) override {
        if (addresses_.empty()) return olderSegments;
        return addresses_[std::min<std::uint64_t>(olderSegments, addresses_.size() - 1)];
    }

private:
    std::span<const std::uint64_t> addresses_;
};

class Replayer {
public:
    Replayer(const RequestHistory& history, const Scenario& scenario)
        : history_(history),
          source_(scenario.prefersLowAddresses ? history.segmentAddresses : std::span<const std::uint64_t>()),
          allocator_(source_, scenario.settings), blocks_(history.slots) {
        prediction_.scenario = scenario;
        prediction_.levelCount = std::clamp<std::size_t>(history.requests.size(), 1, Prediction::mostLevels);
        prediction_.isLowerBound = history.recorded.failures > 0;
        const std::vector<Lane>& lanes = history.lanes.all();
        for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
            if (lanes[lane].privatePool != 0) allocator_.makePrivate(lane, lanes[lane].staysFixed);
        }
    }

    Prediction run(const std::stop_token& stop) && {
        restoreStart();
        const std::uint64_t mappedBefore = stats().segmentsMapped;
        noteLevel(0);
        std::size_t done = 0;
        for (const MemoryRequest& request : history_.requests) {
            if (prediction_.stopped || stop.stop_requested()) break;
            serve(request);
            noteLevel(done++ * prediction_.levelCount / history_.requests.size());
        }
        prediction_.segmentAllocs = stats().segmentsMapped - mappedBefore;
        prediction_.retries = stats().retries;
        return std::move(prediction_);
    }

private:
    const CacheStats& stats() const { return allocator_.stats(); }

    void restoreStart() {
        std::map<std::uint64_t, std::uint64_t> movedTo;
        for (const auto& [address, segment] : history_.foundSegments) {
            if (const auto added = allocator_.addSegment(segment.bytes, segment.lane, segment.small))
                movedTo[address] = *added;
        }
        std::vector<MemoryRequest> unplaced;
        for (const FoundBlock& found : history_.foundBlocks) {
            std::optional<CachedBlock> block;
            if (auto segment = movedTo.upper_bound(found.address); segment != movedTo.begin()) {
                --segment;
                block = allocator_.allocateAt(segment->second + (found.address - segment->first), found.bytes);
            }
            blocks_[found.request.slot] = block;
            if (!block) unplaced.push_back(found.request);
        }
        const std::optional<std::uint64_t> capacityBytes = prediction_.scenario.capacityBytes;
        source_.setCapacity(capacityBytes);
        if (capacityBytes) allocator_.releaseFreeSegments(*capacityBytes);
        if (capacityBytes && stats().reservedBytes > *capacityBytes) return refuse({.bytes = 0});
        for (const MemoryRequest& request : unplaced) serve(request);
    }

    void serve(const MemoryRequest& request) {
        using enum MemoryRequest::Kind;
        if (request.kind == EmptyCache) return allocator_.releaseFreeSegments(0);
        if (request.kind == ReleasePool) return allocator_.releasePool(request.lane);
        if (request.kind == Free) {
            if (const auto block = std::exchange(blocks_[request.slot], std::nullopt)) allocator_.free(*block);
            return;
        }
        const Result<CachedBlock> block = allocator_.allocate(request.bytes, request.lane);
        prediction_.lastRequestFailed = !block;
        if (!block) return refuse(request);
        prediction_.peakAllocatedBytes = stats().peakAllocatedBytes;
        if (request.kind == Refused)
            allocator_.free(*block);
        else
            blocks_[request.slot] = *block;
    }

    void refuse(const MemoryRequest& request) {
        prediction_.addFailure(request, stats().allocatedBytes, stats().reservedBytes);
        prediction_.stopped = prediction_.stopped || request.kind != MemoryRequest::Kind::Refused;
    }

    void noteLevel(std::size_t index) {
        prediction_.levels.resize(index + 1);
        prediction_.levels.back().raiseTo({stats().allocatedBytes, stats().reservedBytes});
        prediction_.peakAllocatedBytes = std::max(prediction_.peakAllocatedBytes, stats().allocatedBytes);
        prediction_.peakReservedBytes = std::max(prediction_.peakReservedBytes, stats().reservedBytes);
    }

    const RequestHistory& history_;
    ReplaySource source_;
    CachingAllocator allocator_;
    std::vector<std::optional<CachedBlock>> blocks_;
    Prediction prediction_;
};

}  // namespace

Prediction replay(const RequestHistory& history, const Scenario& scenario, const std::stop_token& stop) {
    return Replayer(history, scenario).run(stop);
}

Prediction replayAsRecorded(const RequestHistory& history, const std::stop_token& stop) {
    const auto matchesRun = [&](const Prediction& tried) {
        return !tried.stopped && tried.peakReservedBytes == history.recorded.peakReservedBytes &&
               tried.segmentAllocs == history.recorded.segmentAllocs;
    };
    Prediction byAge = replay(history, {history.settings, history.capacityBytes}, stop);
    if (matchesRun(byAge) || std::ranges::is_sorted(history.segmentAddresses)) return byAge;
    Prediction byAddress = replay(history, {history.settings, history.capacityBytes, true}, stop);
    return matchesRun(byAddress) ? byAddress : byAge;
}

std::vector<AllocatorSettings> settingsWorthTrying(const AllocatorSettings& own) {
    std::vector<AllocatorSettings> changed(4, own);
    changed[0].expandable = !own.expandable;
    changed[1].maxSplitBytes = std::max(128 * MiB, own.largeSegmentBytes);
    changed[2].maxSplitBytes = std::max(512 * MiB, own.largeSegmentBytes);
    changed[3].divisions.fill(4);
    std::erase(changed, own);
    return changed;
}

SettingAdvice findHelpfulSetting(const RequestHistory& history) {
    const bool endsInFailure =
        !history.requests.empty() && history.requests.back().kind == MemoryRequest::Kind::Refused;
    const Prediction own = replayAsRecorded(history);
    SettingAdvice advice{.reproduced = !own.stopped && (endsInFailure ? own.lastRequestFailed : own.retries > 0)};
    if (!advice.reproduced) return advice;
    for (const AllocatorSettings& settings : settingsWorthTrying(history.settings)) {
        Prediction tried = replay(history, {settings, history.capacityBytes, own.scenario.prefersLowAddresses});
        if (tried.stopped || tried.lastRequestFailed || (!endsInFailure && 2 * tried.retries > own.retries)) continue;
        advice.helps = std::move(tried);
        break;
    }
    return advice;
}

}  // namespace loaderscope::inline findings
