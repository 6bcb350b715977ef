#include "core/engine/device/device.h"
#include "core/engine/device/pages.h"
#include "core/engine/device/picture_kernel.h"

#include <cerrno>
#include <cstring>
#include <sys/sysinfo.h>

namespace loaderscope::inline engine {
namespace {

class PassedFence final : public Fence {
public:
    Result<bool> reached() override { return true; }
    Result<void> wait() override { return {}; }
};

class HostStream final : public Stream {
public:
    explicit HostStream(std::shared_ptr<Device> device) : Stream(std::move(device)) {}

    Result<void> copy(std::byte* to, const std::byte* from, std::uint64_t bytes) override {
        if (bytes > 0) std::memmove(to, from, bytes);
        return {};
    }
    Result<void> preparePictures(const PictureCanvas& canvas, std::span<const PictureJob> jobs) override {
        preparePicturesOnHost(canvas, jobs.data(), jobs.size());
        return {};
    }

    Result<std::shared_ptr<Fence>> mark() override { return std::make_shared<PassedFence>(); }
    Result<void> waitFor(const std::shared_ptr<Fence>& fence) override { return fence->wait(); }
    Result<void> synchronize() override { return {}; }
};

class HostDevice final : public Device {
public:
    HostDevice() : Device({.kind = DeviceKind::Host, .name = "Host"}) {}

    Result<std::unique_ptr<DeviceMapping>> map(std::uint64_t bytes) override { return mapPages(bytes, PageUse::Dense); }
    Result<std::unique_ptr<DeviceMapping>> mapPinned(std::uint64_t bytes) override { return map(bytes); }
    Result<std::shared_ptr<Stream>> createStream() override { return std::make_shared<HostStream>(shared_from_this()); }

    Result<DeviceUsage> usage() const override {
        struct sysinfo system{};
        if (::sysinfo(&system) != 0) return fail(systemError("read the host's memory use", {}, errno));
        return DeviceUsage{.usedBytes = (system.totalram - system.freeram) * system.mem_unit,
                           .totalBytes = system.totalram * system.mem_unit};
    }
};

}  // namespace

std::shared_ptr<Device> openHostDevice() {
    return std::make_shared<HostDevice>();
}

}  // namespace loaderscope::inline engine
