#pragma once

#include "core/base/ids.h"
#include "core/engine/memory/allocator_settings.h"
#include "core/findings/predict/lanes.h"
#include "core/trace/state/catalog.h"
#include "core/trace/state/state.h"

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace loaderscope::inline findings {

/// What a program asked of a GPU's allocator, apart from how that answered.
struct MemoryRequest {
    /// Refused is a request that failed in the run, so that no Free follows.
    enum class Kind : std::uint8_t { Allocate, Refused, Free, EmptyCache, ReleasePool };

    std::uint64_t bytes = 0;
    Sequence at = 0;
    std::uint32_t slot = 0;  ///< Pairs an Allocate with its Free. No two live blocks have the same.
    StackId stack{};
    std::uint32_t lane = 0;  ///< Stands for a stream and a pool.
    Kind kind = Kind::Allocate;
};

/// How an allocator fared, in a run or in a replay.
struct AllocatorOutcome {
    /// The peaks in one stretch of requests.
    struct Level {
        std::uint64_t allocatedBytes = 0;
        std::uint64_t reservedBytes = 0;

        void raiseTo(const Level& other);
    };
    static constexpr std::size_t mostLevels = 400;

    std::uint64_t segmentAllocs = 0;  ///< Mappings of pages count too, and what was there at the start does not.
    std::uint64_t peakReservedBytes = 0;
    std::uint64_t peakAllocatedBytes = 0;
    std::uint64_t retries = 0;
    std::uint64_t failures = 0;
    std::optional<MemoryRequest> firstFailure;
    std::uint64_t allocatedAtFailureBytes = 0;
    std::uint64_t reservedAtFailureBytes = 0;
    /// The run was refused a request, so what the program would have asked for next is not on record.
    bool isLowerBound = false;
    std::vector<Level> levels;   ///< Over equal stretches, up to where it stopped.
    std::size_t levelCount = 0;  ///< That it would have had without stopping.
    /// The failure of a request that the run was granted ends a replay. One that the run survived does not.
    bool stopped = false;

    void addFailure(const MemoryRequest& request, std::uint64_t allocatedBytes, std::uint64_t reservedBytes);
};

struct FoundBlock {
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    MemoryRequest request;
};

struct FoundSegment {
    std::uint64_t bytes = 0;
    std::uint32_t lane = 0;
    bool small = false;
};

/// All that a replay of one GPU needs.
struct RequestHistory {
    std::string device;
    AllocatorSettings settings;
    /// What the allocator could get: shown by a failure or a retry, or else declared.
    std::optional<std::uint64_t> capacityBytes;
    AllocatorOutcome recorded;
    bool isUncached = false;  ///< These three are as in event::SpaceDeclared.
    bool lacksRequests = false;
    bool lacksPools = false;

    /// The state before the first request. Segments are by address.
    std::map<std::uint64_t, FoundSegment> foundSegments;
    std::vector<FoundBlock> foundBlocks;
    std::deque<MemoryRequest> requests;
    LaneTable lanes;
    /// Of the fixed segments in the order of their coming, those that were found first.
    std::vector<std::uint64_t> segmentAddresses;
    std::uint32_t slots = 0;
    bool forgetsOldest = false;
};

/// Folds a run's events into a RequestHistory for each GPU.
class RequestLog {
public:
    /// Past `mostRequests` on a GPU, the older half is forgotten, except for the blocks that are still live after it.
    explicit RequestLog(std::size_t mostRequests = SIZE_MAX) : mostRequests_(mostRequests) {}

    /// `state` and `catalog` already include the event.
    void apply(const Event& event, const State& state, const Catalog& catalog);

    /// Null for what is no GPU.
    const RequestHistory* of(SpaceId space) const;
    /// Those whose requests can be replayed.
    std::vector<SpaceId> spaces() const;

private:
    struct Gpu {
        RequestHistory history;
        std::unordered_map<NodeId, std::uint32_t> slotOfBlock;
        std::vector<std::uint32_t> freeSlots;
        std::size_t requestsPerLevel = 1;
        std::uint64_t reservedBytes = 0;
        std::size_t carriedBlocks = 0;
        bool retrying = false;
    };

    Gpu* gpu(SpaceId space);
    void applyToBlocks(const Event& event, const State& state);
    void applyToSegments(const Event& event, const State& state);
    void applyToCapacity(const Event& event, const State& state, const Catalog& catalog);
    void add(Gpu& gpu, const MemoryRequest& request, const SpaceUsage& after) const;
    static void noteLevel(Gpu& gpu, const SpaceUsage& usage);
    static void noteReleasedPools(Gpu& gpu, const Event& event);

    std::size_t mostRequests_;
    std::map<SpaceId, Gpu> gpus_;
};

}  // namespace loaderscope::inline findings
