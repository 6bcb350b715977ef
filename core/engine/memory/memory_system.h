#pragma once

#include "core/engine/memory/allocator.h"

namespace loaderscope::inline engine {

/// The host, pinned and GPU allocators of one run. Any thread may use it.
class MemorySystem {
public:
    /// Declares the spaces to the sink. Where `device` is the host there is no GPU space.
    explicit MemorySystem(std::shared_ptr<Device> device,
                          const std::shared_ptr<EventSink>& sink = std::make_shared<EventSink>());

    Device& device() const { return *device_; }
    Allocator& host() const { return *host_; }
    Allocator& pinned() const { return *pinned_; }
    /// Null where the device is the host.
    Allocator* gpu() const { return gpu_.get(); }

private:
    std::shared_ptr<Device> device_;
    std::shared_ptr<Allocator> host_;
    std::shared_ptr<Allocator> pinned_;
    std::shared_ptr<Allocator> gpu_;
};

/// The host, or the memory system's GPU.
enum class DeviceSide { Host, Gpu };

/// Where data lives, and in which order work on it happens: `{memory}`, `{.memory = memory, .pinned = true}` or
/// `{.memory = memory, .device = DeviceSide::Gpu, .order = stream}`.
struct Residence {
    std::shared_ptr<MemorySystem> memory;  ///< Never null.
    DeviceSide device = DeviceSide::Host;
    bool pinned = false;            ///< Has no effect on a GPU.
    std::shared_ptr<Stream> order;  ///< Null is the host's order: work has ended when its call returns.

    /// Both fail if it names a GPU and the memory system has none.
    Result<Allocator*> allocator() const;
    Result<std::shared_ptr<Buffer>> allocate(std::uint64_t bytes) const;

    bool isOnSameDeviceAs(const Residence& other) const;
    /// "Host", "Simulated GPU", "GPU 0"
    std::string deviceName() const;
};

}  // namespace loaderscope::inline engine
