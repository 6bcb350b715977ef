#include "core/base/handle.h"
#include "core/base/units.h"
#include "core/engine/device/device.h"
#include "core/engine/device/picture_kernel.h"

#include <algorithm>
#include <cuda_runtime_api.h>
#include <fmt/format.h>

namespace loaderscope::inline engine {
namespace {

/// `action` completes "cannot ...".
Result<void> checkCuda(cudaError_t status, std::string_view action) {
    if (status == cudaSuccess) return {};
    cudaGetLastError();  // The runtime would otherwise keep this error for the thread's next check.
    return fail(
        {.cause = fmt::format("cannot {}: {} ({})", action, cudaGetErrorString(status), cudaGetErrorName(status)),
         .kind = status == cudaErrorMemoryAllocation ? ErrorKind::OutOfMemory : ErrorKind::System});
}

/// The runtime's current device is per thread, and starts as GPU 0, where a stray call would create a context.
Result<void> selectGpu(int index) {
    return checkCuda(cudaSetDevice(index), "select the GPU");
}

template <class Pointer, cudaError_t (*destroy)(Pointer)> struct CudaTraits {
    using Raw = Pointer;
    static constexpr Raw none = nullptr;
    static Result<void> free(Raw raw) noexcept { return checkCuda(destroy(raw), "free a CUDA resource"); }
};

template <cudaError_t (*freeMemory)(void*)> class CudaMapping final : public DeviceMapping {
public:
    CudaMapping(int gpu, void* adopted) : gpu_(gpu), memory_(adopted) {}
    ~CudaMapping() override {
        // The free calls wait for the device in practice, but their manual does not promise it.
        reportIfFailed(selectGpu(gpu_));
        reportIfFailed(checkCuda(cudaDeviceSynchronize(), "wait for the GPU"));
    }

    std::byte* data() const override { return static_cast<std::byte*>(memory_.get()); }

private:
    int gpu_;
    Handle<CudaTraits<void*, freeMemory>> memory_;
};

class CudaFence final : public Fence {
public:
    CudaFence(int gpu, cudaEvent_t adopted) : gpu_(gpu), event_(adopted) {}
    ~CudaFence() override { reportIfFailed(selectGpu(gpu_)); }

    cudaEvent_t event() const { return event_.get(); }

    Result<bool> reached() override {
        LS_TRY(selectGpu(gpu_));
        const cudaError_t status = cudaEventQuery(event());
        if (status == cudaErrorNotReady) return false;
        LS_TRY(checkCuda(status, "query a CUDA event"));
        return true;
    }

    Result<void> wait() override {
        LS_TRY(selectGpu(gpu_));
        return checkCuda(cudaEventSynchronize(event()), "wait for a CUDA event");
    }

private:
    int gpu_;
    Handle<CudaTraits<cudaEvent_t, cudaEventDestroy>> event_;
};

class CudaStream final : public Stream {
public:
    CudaStream(std::shared_ptr<Device> device, int gpu, cudaStream_t adopted)
        : Stream(std::move(device)), gpu_(gpu), stream_(adopted) {}
    ~CudaStream() override { reportIfFailed(synchronize()); }

    Result<void> copy(std::byte* to, const std::byte* from, std::uint64_t bytes) override {
        LS_TRY(selectGpu(gpu_));
        return checkCuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_.get()), "start a CUDA copy");
    }

    Result<void> preparePictures(const PictureCanvas& canvas, std::span<const PictureJob> jobs) override {
        LS_TRY(selectGpu(gpu_));
        const int status = launchPictureKernel(&canvas, jobs.data(), jobs.size(), stream_.get());
        return checkCuda(static_cast<cudaError_t>(status), "start the image kernel").map_error([](Error error) {
            error.fix = "use --transform-on cpu, or build with a CUDA toolkit that fits this GPU and its driver";
            return error;
        });
    }

    Result<std::shared_ptr<Fence>> mark() override {
        LS_TRY(selectGpu(gpu_));
        cudaEvent_t event = nullptr;
        // A blocking event lets its waiter sleep, where the default would spin on a core that a worker needs.
        LS_TRY(checkCuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming | cudaEventBlockingSync),
                         "create a CUDA event"));
        auto fence = std::make_shared<CudaFence>(gpu_, event);
        LS_TRY(checkCuda(cudaEventRecord(fence->event(), stream_.get()), "record a CUDA event"));
        return fence;
    }

    Result<void> waitFor(const std::shared_ptr<Fence>& fence) override {
        const auto* own = dynamic_cast<const CudaFence*>(fence.get());
        if (!own) return fence->wait();
        LS_TRY(selectGpu(gpu_));
        return checkCuda(cudaStreamWaitEvent(stream_.get(), own->event(), 0), "make a CUDA stream wait");
    }

    Result<void> synchronize() override {
        LS_ASSIGN(const auto end, mark());
        return end->wait();
    }

private:
    int gpu_;
    Handle<CudaTraits<cudaStream_t, cudaStreamDestroy>> stream_;
};

class CudaDevice final : public Device {
public:
    CudaDevice(int index, DeviceInfo info) : Device(std::move(info)), index_(index) {}

    Result<std::unique_ptr<DeviceMapping>> map(std::uint64_t bytes) override {
        LS_TRY(selectGpu(index_));
        void* memory = nullptr;
        LS_TRY(checkCuda(cudaMalloc(&memory, bytes), "allocate " + formatBytes(bytes)));
        return std::make_unique<CudaMapping<cudaFree>>(index_, memory);
    }

    Result<std::unique_ptr<DeviceMapping>> mapPinned(std::uint64_t bytes) override {
        LS_TRY(selectGpu(index_));
        void* memory = nullptr;
        LS_TRY(checkCuda(cudaHostAlloc(&memory, bytes, cudaHostAllocDefault), "pin " + formatBytes(bytes)));
        return std::make_unique<CudaMapping<cudaFreeHost>>(index_, memory);
    }

    Result<std::shared_ptr<Stream>> createStream() override {
        LS_TRY(selectGpu(index_));
        cudaStream_t stream = nullptr;
        LS_TRY(checkCuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a CUDA stream"));
        return std::make_shared<CudaStream>(shared_from_this(), index_, stream);
    }

    Result<DeviceUsage> usage() const override {
        LS_TRY(selectGpu(index_));
        std::size_t freeBytes = 0;
        std::size_t totalBytes = 0;
        LS_TRY(checkCuda(cudaMemGetInfo(&freeBytes, &totalBytes), "read the GPU's memory use"));
        return DeviceUsage{.usedBytes = totalBytes - freeBytes, .totalBytes = totalBytes};
    }

private:
    int index_;
};

std::string formatUuid(const cudaUUID_t& uuid) {
    std::string text = "GPU";
    for (std::size_t byte = 0; byte < sizeof uuid.bytes; ++byte) {
        if (byte == 0 || byte == 4 || byte == 6 || byte == 8 || byte == 10) text += '-';
        text += fmt::format("{:02x}", static_cast<unsigned char>(uuid.bytes[byte]));
    }
    return text;
}

std::string formatCudaVersion(int version) {
    return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

Result<int> countGpus() {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    Result<void> found = checkCuda(status, "find a CUDA GPU");
    if (found) return count;
    // With no driver at all the error is the same, and the version is 0.
    if (int driver = 0;
        status == cudaErrorInsufficientDriver && cudaDriverGetVersion(&driver) == cudaSuccess && driver > 0) {
        found.error().cause += fmt::format("; the driver serves CUDA {}, and this build needs CUDA {}",
                                           formatCudaVersion(driver), CUDART_VERSION / 1000);
        found.error().fix = fmt::format("update the driver, or build with a CUDA {} toolkit; recording programs that "
                                        "use the GPU needs neither",
                                        std::max(driver / 1000, 12));
    }
    return fail(std::move(found.error()));
}

std::string whyKernelCannotRun(const cudaDeviceProp& gpu) {
    const auto status = static_cast<cudaError_t>(findPictureKernel());
    if (checkCuda(status, "find the image kernel")) return {};
    return fmt::format(
        "this build, made with CUDA {}, has no kernel that runs on the {} of compute capability {}.{} ({})",
        formatCudaVersion(CUDART_VERSION), static_cast<const char*>(gpu.name), gpu.major, gpu.minor,
        cudaGetErrorName(status));
}

Result<DeviceInfo> startGpu(int index) {
    LS_ASSIGN(const int count, countGpus());
    if (index < 0 || index >= count) {
        return fail({.cause = fmt::format("there is no GPU {}: CUDA sees {}, counted from 0", index,
                                          formatCount(static_cast<std::uint64_t>(count), "GPU"))});
    }
    cudaDeviceProp properties{};
    LS_TRY(checkCuda(cudaGetDeviceProperties(&properties, index), "describe the GPU"));
    // This creates the context, so a GPU that is full or taken fails here rather than in the middle of a run.
    LS_TRY(selectGpu(index));
    return DeviceInfo{.kind = DeviceKind::Cuda,
                      .name = fmt::format("GPU {}", index),
                      .model = properties.name,
                      .uuid = formatUuid(properties.uuid),
                      .capacityBytes = properties.totalGlobalMem,
                      .whyNoKernel = whyKernelCannotRun(properties)};
}

}  // namespace

bool isCudaBuiltIn() {
    return true;
}

Result<std::shared_ptr<Device>> openCudaDevice(int index) {
    auto info = startGpu(index);
    if (info) return std::make_shared<CudaDevice>(index, std::move(*info));
    Error& error = info.error();
    if (error.fix.empty())
        error.fix = "check nvidia-smi and CUDA_VISIBLE_DEVICES, or choose the device simulated or cpu";
    error.kind = ErrorKind::Unsupported;
    return fail(std::move(error));
}

}  // namespace loaderscope::inline engine
