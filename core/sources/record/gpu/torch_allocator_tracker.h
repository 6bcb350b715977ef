#pragma once

#include "core/engine/memory/allocator_settings.h"
#include "core/sources/record/recording_context.h"
#include "core/sources/snapshot/segment_map.h"

#include <optional>
#include <vector>

namespace loaderscope::inline sources {

/// Turns what PyTorch's caching allocator does on one GPU of one process into events about its segments and blocks.
class TorchAllocatorTracker {
public:
    /// What the allocator told of a request. Absent where it did not.
    struct Request {
        std::optional<std::uint64_t> bytes;
        std::uint64_t stream = 0;
        std::optional<std::uint64_t> privatePool;
    };

    enum class Reason { ProgramAsked, Retry, GarbageCollection };

    TorchAllocatorTracker(RecordingContext& context, event::SpaceDeclared space, const AllocatorSettings& settings);
    TorchAllocatorTracker(const TorchAllocatorTracker&) = delete;
    TorchAllocatorTracker& operator=(const TorchAllocatorTracker&) = delete;

    SpaceId space() const { return space_.space; }
    void changeSettings(const AllocatorSettings& settings);

    void reserve(SnapshotSegment segment, const CallContext& now);
    /// False if the address is in none of its segments. 0 bytes are the whole segment.
    bool release(std::uint64_t address, std::uint64_t bytes, Reason reason, const CallContext& now);
    /// Returns the event, whose block has its id.
    event::Allocated allocate(std::uint64_t address, std::uint64_t bytes, const Request& request,
                              const CallContext& now);
    /// One of its blocks has been freed, so a release that follows is no part of an earlier one.
    void noteFree() { isEmptyingCache_ = false; }
    void fail(event::OutOfMemory failure, const CallContext& now);
    void releaseAll(const Stamp& stamp);

private:
    /// A change to the segments that is made in search of room for a request.
    struct Change {
        SnapshotSegment segment;
        bool isRelease = false;
    };

    void finishRequest(std::uint64_t bytes, const CallContext& now);
    void noteWhatIsUnknown(const Request& request, bool isInSegment);

    RecordingContext& context_;
    event::SpaceDeclared space_;
    AllocatorSettings settings_;
    SegmentMap segments_;
    CallContext now_;
    /// From the first release on they wait for the request, whose size must be told before them.
    std::vector<Change> heldChanges_;
    bool isEmptyingCache_ = false;
    bool lacksSegments_ = false;
};

}  // namespace loaderscope::inline sources
