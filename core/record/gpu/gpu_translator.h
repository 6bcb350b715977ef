#pragma once

#include "core/record/gpu/batch_fields.h"
#include "core/record/gpu/caching_ledger.h"
#include "core/record/gpu/pinned_ledger.h"

namespace loaderscope {

/// Turns one log's records about GPU memory, pinned memory and copies into events, and ties their blocks to batches.
class GpuTranslator {
public:
    GpuTranslator(RecordingContext& context, GpuSpaces& spaces, HeapLedger& heap)
        : context_(context), spaces_(spaces), heap_(heap), pinned_(context, spaces, heap) {}

    /// For the kinds from LS_LOG_GPU_SEEN to LS_LOG_BATCH_UNPINNED. False if the record is malformed.
    bool translate(const LogRecord& record, const Occasion& now);
    /// Call before its addresses are resolved.
    void noteTensor(const event::TensorDescribed& tensor, const Stamp& stamp);
    void noteDelivery(BatchId batch) { fields_.noteDelivery(batch); }
    /// Like HeapLedger::resolve(), but leaves the id alone unless a block of GPU or pinned memory holds the address.
    bool resolve(NodeId& block, std::uint64_t& offsetBytes) const;
    /// The process has ended, and its memory with it.
    void releaseAll(const Stamp& stamp);

private:
    struct Device {
        event::SpaceDeclared description;
        bool hasPyTorch = false;
        std::optional<CachingLedger> cached;
        SpaceId uncached{};
    };
    using Blocks = std::map<std::uint64_t, event::Allocated>;

    bool readDevice(const LogRecord& record);
    bool readSettings(const LogRecord& record);
    bool readSegmentChange(const LogRecord& record, const Occasion& now);
    bool readRequest(const LogRecord& record, const Occasion& now);
    bool readUncachedRequest(const LogRecord& record, const Occasion& now);
    bool readFree(const LogRecord& record, const Occasion& now);
    bool readPinning(const LogRecord& record, const Occasion& now);
    bool readCopy(const LogRecord& record, const Occasion& now);

    Device* deviceAt(std::uint32_t index);
    CachingLedger& cachedOn(Device& device, const Stamp& stamp);
    SpaceId uncachedOn(Device& device, bool isByPyTorch, const Stamp& stamp);
    void makeRoomFor(std::uint64_t address, std::uint64_t bytes, const Stamp& stamp);
    Blocks::iterator free(Blocks::iterator block, const Occasion& now);
    NodeId hostBlockAt(std::uint64_t address) const;
    void noteField(NodeId id, std::uint64_t bytes, const event::TensorDescribed& tensor, const Stamp& stamp);

    RecordingContext& context_;
    GpuSpaces& spaces_;
    HeapLedger& heap_;
    PinnedLedger pinned_;
    BatchFields fields_;
    AllocatorSettings settings_;
    std::map<std::uint32_t, Device> devices_;
    Blocks blocks_;            ///< Of all devices, whose addresses never collide.
    std::string whyPageable_;  ///< Of the newest batch.
    bool hasCopied_ = false;
    bool collectsGarbage_ = false;
};

}  // namespace loaderscope
