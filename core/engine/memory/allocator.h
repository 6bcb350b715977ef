#pragma once

#include "core/engine/device/device.h"
#include "core/engine/memory/buffer.h"
#include "core/trace/events/memory_events.h"
#include "core/trace/events/sink.h"

#include <unordered_map>

namespace loaderscope::inline engine {

/// Hands out the buffers of one space from cached segments, and records all that it does. Any thread may use it.
/// Events are recorded under its lock, so an address is never allocated in the trace before it is freed there; the
/// sink's consumer must therefore not allocate or drop buffers.
class Allocator final : public std::enable_shared_from_this<Allocator>, private SegmentProvider {
public:
    /// Declares the space. `kind` is Host or Gpu for the device's own memory, or Pinned. Own it with a shared_ptr.
    Allocator(SpaceKind kind, std::shared_ptr<Device> device, std::shared_ptr<EventSink> sink);
    ~Allocator() override;

    /// The contents are unspecified. The block's batch, sample and stack are those of currentActivity(). GPU memory
    /// is ready for work on `stream`, or with none for any stream.
    Result<std::shared_ptr<Buffer>> allocate(std::uint64_t bytes, const Stream* stream = nullptr);
    /// Waits for pending frees and gives back every wholly free segment, like PyTorch's empty_cache.
    void emptyCache();
    /// A freed block counts as allocated until its copies are seen to have ended.
    CacheStats stats() const;

    SpaceId space() const { return space_; }
    SpaceKind kind() const { return kind_; }
    Device& device() const { return *device_; }
    EventSink& sink() const { return *sink_; }

private:
    friend class Buffer;

    struct MappedSegment {
        SegmentId id{};
        std::uint64_t bytes = 0;
        std::unique_ptr<DeviceMapping> mapping;
    };
    struct PendingFree {
        CachedBlock block;
        std::vector<Buffer::Use> uses;
    };

    Result<std::uint64_t> map(const SegmentRequest& request) override;
    void unmap(std::uint64_t address) override;
    void finishPendingFrees(std::uint64_t forRequestBytes) override;

    void free(Buffer& buffer);
    void collectEndedFrees();
    Error reportOutOfMemory(std::uint64_t requestedBytes, std::uint64_t stream, const Error& refusal);

    const SpaceKind kind_;
    const std::shared_ptr<Device> device_;
    const std::shared_ptr<EventSink> sink_;
    const SpaceId space_;
    mutable std::mutex mutex_;
    std::unique_ptr<BlockCache> cache_;
    std::unordered_map<std::uint64_t, MappedSegment> segmentAt_;
    std::vector<PendingFree> pending_;
};

}  // namespace loaderscope::inline engine
