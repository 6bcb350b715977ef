#pragma once

#include "core/base/result.h"

namespace loaderscope::inline engine {

struct SegmentRequest {
    std::uint64_t bytes = 0;
    std::uint64_t stream = 0;
    std::string_view pool;  ///< "small", "large", or empty.
};

/// Where a cache gets its segments. Nothing reads or writes the addresses, so they may be made up.
class SegmentProvider {
public:
    virtual ~SegmentProvider() = default;
    /// The new segment's address. ErrorKind::OutOfMemory makes the cache give back what it can, and ask once more.
    virtual Result<std::uint64_t> map(const SegmentRequest& request) = 0;
    virtual void unmap(std::uint64_t address) = 0;
    /// Called before that second try: the moment to wait for blocks that streams still use, and to free them.
    virtual void finishPendingFrees(std::uint64_t /*forRequestBytes*/) {}
    /// Of equal free blocks, that in the segment of the lowest rank is taken. Asked once for each new segment. PyTorch
    /// 2.13 ranks them by age, and older releases by address.
    virtual std::uint64_t rankOf(std::uint64_t /*address*/, std::uint64_t olderSegments) { return olderSegments; }
    /// Backs part of an expandable segment, and fails like map(). Only a source with no memory behind it can.
    virtual Result<void> mapPages(std::uint64_t bytes);
    virtual void unmapPages(std::uint64_t /*bytes*/) {}
};

struct CachedBlock {
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;  ///< After rounding.
    std::uint64_t segmentAddress = 0;

    bool operator==(const CachedBlock&) const = default;
};

struct CacheStats {
    std::uint64_t allocatedBytes = 0;  ///< In blocks, after rounding.
    std::uint64_t peakAllocatedBytes = 0;
    std::uint64_t reservedBytes = 0;  ///< In segments.
    std::uint64_t peakReservedBytes = 0;
    std::uint64_t allocations = 0;  ///< This and the counts below are totals since the start.
    std::uint64_t frees = 0;
    std::uint64_t segmentsMapped = 0;
    std::uint64_t retries = 0;
};

/// Decides where blocks lie in segments, by address arithmetic alone. For one thread at a time. Its destructor unmaps
/// nothing: segments belong to the source.
class BlockCache {
public:
    BlockCache(const BlockCache&) = delete;
    BlockCache& operator=(const BlockCache&) = delete;
    virtual ~BlockCache() = default;

    /// `bytes` must be positive.
    Result<CachedBlock> allocate(std::uint64_t bytes, std::uint64_t stream = 0);
    /// Takes a block that allocate() returned, once.
    void free(const CachedBlock& block);
    /// Unmaps wholly free segments until no more than `keptBytes` are reserved, or none is left.
    virtual void releaseFreeSegments(std::uint64_t keptBytes) = 0;

    const CacheStats& stats() const { return stats_; }

protected:
    explicit BlockCache(SegmentProvider& source) : source_(source) {}

    Result<std::uint64_t> mapSegment(const SegmentRequest& request);
    /// Of the segment that was just mapped.
    std::uint64_t rankOf(std::uint64_t address) { return source_.rankOf(address, stats_.segmentsMapped - 1); }
    void unmapSegment(std::uint64_t address, std::uint64_t bytes);
    Result<void> mapPages(std::uint64_t bytes);
    void unmapPages(std::uint64_t bytes);
    /// What follows a refusal: waits for pending frees, and releases every free segment.
    void makeRoomFor(std::uint64_t requestBytes);
    template <class T> static bool isRefusal(const Result<T>& result) {
        return !result && result.error().kind == ErrorKind::OutOfMemory;
    }
    void countAllocation(const CachedBlock& block);

private:
    virtual Result<CachedBlock> take(std::uint64_t bytes, std::uint64_t stream) = 0;
    virtual void putBack(const CachedBlock& block) = 0;
    void countMapping(std::uint64_t bytes);

    SegmentProvider& source_;
    CacheStats stats_;
};

}  // namespace loaderscope::inline engine
