#pragma once

#include "core/memory/allocator_settings.h"
#include "core/record/recording_context.h"
#include "core/snapshot/segment_ledger.h"

#include <optional>
#include <vector>

namespace loaderscope {

/// Turns what PyTorch's caching allocator does on one GPU of one process into events about its segments and blocks.
class CachingLedger {
public:
    /// What the allocator told of a request. Absent where it did not.
    struct Request {
        std::optional<std::uint64_t> bytes;
        std::uint64_t stream = 0;
        std::optional<std::uint64_t> privatePool;
    };

    enum class Reason { ProgramAsked, Retry, GarbageCollection };

    CachingLedger(RecordingContext& context, event::SpaceDeclared space, const AllocatorSettings& settings);
    CachingLedger(const CachingLedger&) = delete;
    CachingLedger& operator=(const CachingLedger&) = delete;

    SpaceId space() const { return space_.space; }
    void changeSettings(const AllocatorSettings& settings);

    void reserve(SnapshotSegment segment, const Occasion& now);
    /// False if the address is in none of its segments. 0 bytes are the whole segment.
    bool release(std::uint64_t address, std::uint64_t bytes, Reason reason, const Occasion& now);
    /// Returns the event, whose block has its id.
    event::Allocated allocate(std::uint64_t address, std::uint64_t bytes, const Request& request, const Occasion& now);
    /// One of its blocks has been freed, so a release that follows is no part of an earlier one.
    void noteFree() { isEmptyingCache_ = false; }
    void fail(event::OutOfMemory failure, const Occasion& now);
    void releaseAll(const Stamp& stamp);

private:
    /// A change to the segments that is made in search of room for a request.
    struct Change {
        SnapshotSegment segment;
        bool isRelease = false;
    };

    void finishRequest(std::uint64_t bytes, const Occasion& now);
    void noteWhatIsUnknown(const Request& request, bool isInSegment);

    RecordingContext& context_;
    event::SpaceDeclared space_;
    AllocatorSettings settings_;
    SegmentLedger segments_;
    Occasion now_;
    /// From the first release on they wait for the request, whose size must be told before them.
    std::vector<Change> heldChanges_;
    bool isEmptyingCache_ = false;
    bool lacksSegments_ = false;
};

}  // namespace loaderscope
