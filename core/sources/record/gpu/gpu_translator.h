#pragma once

#include "core/sources/record/gpu/batch_fields.h"
#include "core/sources/record/gpu/pinned_tracker.h"
#include "core/sources/record/gpu/torch_allocator_tracker.h"

namespace loaderscope::inline sources {

/// Turns one log's records about GPU memory, pinned memory and copies into events, and ties their blocks to batches.
class GpuTranslator {
public:
    GpuTranslator(RecordingContext& context, GpuSpaces& spaces, HeapTracker& heap)
        : context_(context), spaces_(spaces), heap_(heap), pinned_(context, spaces, heap) {}

    void note(const logged::GpuSeen& what, const CallContext& now);
    void note(const logged::GpuSettingsChanged& what, const CallContext& now);
    void note(const logged::GpuReserved& what, const CallContext& now);
    void note(const logged::GpuReleased& what, const CallContext& now);
    void note(const logged::GpuAllocated& what, const CallContext& now);
    void note(const logged::GpuRefused& what, const CallContext& now);
    void note(const logged::GpuFreed& what, const CallContext& now);
    void note(const logged::PinnedAllocated& what, const CallContext& now);
    void note(const logged::PinnedFreed& what, const CallContext& now);
    void note(const logged::CudaAllocated& what, const CallContext& now);
    void note(const logged::CudaRefused& what, const CallContext& now);
    void note(const logged::CudaPinned& what, const CallContext& now);
    void note(const logged::CudaFreed& what, const CallContext& now);
    void note(const logged::CudaReset& what, const CallContext& now);
    void note(const logged::CudaCopied& what, const CallContext& now);
    void note(const logged::BatchNotPinned& what, const CallContext& now);
    /// Call before its addresses are resolved.
    void noteTensor(const event::TensorDescribed& tensor, const Stamp& stamp);
    void noteDelivery(BatchId batch) { fields_.noteDelivery(batch); }
    /// Like HeapTracker::resolve(), but leaves the id alone unless a block of GPU or pinned memory holds the address.
    bool resolve(NodeId& block, std::uint64_t& offsetBytes) const;
    void listBlocks(LiveBlocks& blocks) const;
    /// The process has ended, and its memory with it.
    void releaseAll(const Stamp& stamp);

private:
    struct Device {
        event::SpaceDeclared description;
        bool hasPyTorch = false;
        std::optional<TorchAllocatorTracker> cached;
        SpaceId uncached{};
    };
    struct Block : event::Allocated {
        const KnownStack* stack = nullptr;
    };
    using Blocks = std::map<std::uint64_t, Block>;

    Device* deviceAt(std::uint32_t index);
    TorchAllocatorTracker& cachedOn(Device& device, const Stamp& stamp);
    SpaceId uncachedOn(Device& device, bool isByPyTorch, const Stamp& stamp);
    void makeRoomFor(std::uint64_t address, std::uint64_t bytes, const Stamp& stamp);
    Blocks::iterator free(Blocks::iterator block, const CallContext& now);
    NodeId hostBlockAt(std::uint64_t address) const;
    void noteField(NodeId id, std::uint64_t bytes, const event::TensorDescribed& tensor, const Stamp& stamp);

    RecordingContext& context_;
    GpuSpaces& spaces_;
    HeapTracker& heap_;
    PinnedTracker pinned_;
    BatchFields fields_;
    AllocatorSettings settings_;
    std::map<std::uint32_t, Device> devices_;
    Blocks blocks_;            ///< Of all devices, whose addresses never collide.
    std::string whyPageable_;  ///< Of the newest batch.
    bool hasCopied_ = false;
    bool collectsGarbage_ = false;
};

}  // namespace loaderscope::inline sources
