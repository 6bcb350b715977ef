#pragma once

#include "core/engine/device/stream.h"

#include <atomic>

namespace loaderscope::inline engine {

enum class DeviceKind { Host, SimulatedGpu, Cuda };

struct DeviceInfo {
    DeviceKind kind = DeviceKind::Host;
    std::string name;   ///< "Host", "Simulated GPU", "GPU 0"
    std::string model;  ///< A real GPU's, as in "NVIDIA H100".
    std::string uuid;   ///< A real GPU's, as NVML spells it.
    std::optional<std::uint64_t> capacityBytes;
    std::string whyNoKernel;  ///< A clause; empty if the picture kernel runs here.

    bool isGpu() const { return kind != DeviceKind::Host; }
    /// Otherwise its pinned memory is simulated with ordinary pages.
    bool locksPages() const { return kind == DeviceKind::Cuda; }
};

/// Of the whole device, by every process.
struct DeviceUsage {
    std::uint64_t usedBytes = 0;
    std::uint64_t totalBytes = 0;
};

/// Memory straight from the system or the driver. Destroying it gives it back, once the device has finished with it.
class DeviceMapping {
public:
    virtual ~DeviceMapping() = default;
    virtual std::byte* data() const = 0;
    /// What the device calls it. Only on a simulated GPU does this differ from data().
    virtual std::uint64_t address() const { return reinterpret_cast<std::uintptr_t>(data()); }
};

/// The host, a simulated GPU or a CUDA GPU. Any thread may use it.
class Device : public std::enable_shared_from_this<Device> {
public:
    virtual ~Device() = default;

    const DeviceInfo& info() const { return info_; }

    /// Both take a positive size, and fail with ErrorKind::OutOfMemory when there is no room.
    virtual Result<std::unique_ptr<DeviceMapping>> map(std::uint64_t bytes) = 0;
    /// Host memory that this device can copy from and to while the caller goes on.
    virtual Result<std::unique_ptr<DeviceMapping>> mapPinned(std::uint64_t bytes) = 0;

    virtual Result<std::shared_ptr<Stream>> createStream() = 0;
    virtual Result<DeviceUsage> usage() const = 0;

protected:
    explicit Device(DeviceInfo info) : info_(std::move(info)) {}

private:
    friend class Stream;

    DeviceInfo info_;
    std::atomic<std::uint64_t> streamsCreated_{0};
};

/// Its streams do their work at once.
std::shared_ptr<Device> openHostDevice();

/// Its addresses rise and are the same in every run, and only written pages cost host memory. Its streams put work
/// off until something waits for it, so a missing wait shows every time.
std::shared_ptr<Device> openSimulatedGpu(std::uint64_t capacityBytes);

/// The error names CUDA's own, or says that this build has no CUDA. A child forked afterwards cannot use CUDA.
Result<std::shared_ptr<Device>> openCudaDevice(int index);
bool isCudaBuiltIn();

/// `setting` is "cpu", "simulated", "cuda", "cuda:N", or "auto": the first CUDA GPU, and without one a simulated GPU.
Result<std::shared_ptr<Device>> openDevice(std::string_view setting, std::uint64_t simulatedGpuBytes);

}  // namespace loaderscope::inline engine
