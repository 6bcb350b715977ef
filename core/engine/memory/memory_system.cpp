#include "core/engine/memory/memory_system.h"

namespace loaderscope::inline engine {

MemorySystem::MemorySystem(std::shared_ptr<Device> device, const std::shared_ptr<EventSink>& sink)
    : device_(std::move(device)), host_(std::make_shared<Allocator>(SpaceKind::Host, openHostDevice(), sink)),
      pinned_(std::make_shared<Allocator>(SpaceKind::Pinned, device_, sink)),
      gpu_(device_->info().isGpu() ? std::make_shared<Allocator>(SpaceKind::Gpu, device_, sink) : nullptr) {}

Result<Allocator*> Residence::allocator() const {
    if (device == DeviceSide::Host) return pinned ? &memory->pinned() : &memory->host();
    if (memory->gpu()) return memory->gpu();
    return fail(
        {.cause = "GPU memory is asked for, but the device is the host", .fix = "choose the device simulated or cuda"});
}

Result<std::shared_ptr<Buffer>> Residence::allocate(std::uint64_t bytes) const {
    LS_ASSIGN(Allocator* const space, allocator());
    return space->allocate(bytes, order.get());
}

bool Residence::isOnSameDeviceAs(const Residence& other) const {
    return device == other.device && (device == DeviceSide::Host || &memory->device() == &other.memory->device());
}

std::string Residence::deviceName() const {
    if (device == DeviceSide::Host) return memory->host().device().info().name;
    return memory->gpu() ? memory->device().info().name : "a GPU";
}

}  // namespace loaderscope::inline engine
