#include "tests/engine/device/cuda_stand_in.h"
#include "core/engine/device/picture_kernel.h"

#include <cstring>
#include <cuda_runtime_api.h>
#include <numeric>

using namespace loaderscope;
using test::CudaStandIn;

namespace {

CudaStandIn* standIn = nullptr;
thread_local int selectedGpu = 0;
/// No address with this bit set can be dereferenced.
constexpr std::uintptr_t deviceBit = std::uintptr_t{1} << 54;

using StandInEvent = std::shared_ptr<Fence>;

std::byte* hostAddress(const void* pointer) {
    return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(pointer) & ~deviceBit);
}

template <class Raw> cudaError_t handOut(Raw* out, void* value, std::shared_ptr<void> resource) {
    standIn->liveResources.emplace(value, std::move(resource));
    ++standIn->created;
    *out = static_cast<Raw>(value);
    return cudaSuccess;
}

cudaError_t handOutMemory(void** out, Result<std::unique_ptr<DeviceMapping>> mapping, std::uintptr_t tag) {
    if (!mapping) return cudaErrorMemoryAllocation;
    void* const value = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>((*mapping)->data()) | tag);
    return handOut(out, value, std::move(*mapping));
}

cudaError_t destroy(void* value) {
    if (standIn->liveResources.erase(value) == 0) ++standIn->misuses;
    return cudaSuccess;
}

template <class Resource> Resource& resourceOf(void* value) {
    return *static_cast<Resource*>(standIn->liveResources.at(value).get());
}

cudaError_t statusOf(const Result<void>& result) {
    return result ? cudaSuccess : cudaErrorUnknown;
}

enum class Needs { AnyGpu, OurGpu };

template <class Body> cudaError_t answer(std::string_view call, Needs needs, Body body) {
    const std::lock_guard lock(standIn->mutex);
    if (call == standIn->failingCall) return static_cast<cudaError_t>(standIn->failure);
    if (needs == Needs::OurGpu && selectedGpu != CudaStandIn::gpuIndex) ++standIn->misuses;
    return body();
}

}  // namespace

CudaStandIn::CudaStandIn(std::uint64_t capacityBytes) : gpu(openSimulatedGpu(capacityBytes)) {
    standIn = this;
    selectedGpu = 0;
}

CudaStandIn::~CudaStandIn() {
    standIn = nullptr;
}

// The linker's --wrap sets these names. LS_JOIN expands the toolkit's macros that add a version to one.
// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define STAND_IN(call, needs, parameters, arguments, ...)                                                              \
    extern "C" decltype(call) LS_JOIN(__real_, call);                                                                  \
    extern "C" cudaError_t LS_JOIN(__wrap_, call) parameters {                                                         \
        if (!standIn) return LS_JOIN(__real_, call) arguments;                                                         \
        return answer(#call, Needs::needs, [&]() -> cudaError_t __VA_ARGS__);                                          \
    }

// clang-format off
STAND_IN(cudaGetDeviceCount, AnyGpu, (int* count), (count), {
    *count = 2;
    return cudaSuccess;
})
STAND_IN(cudaGetDeviceProperties, AnyGpu, (cudaDeviceProp* properties, int gpu), (properties, gpu), {
    std::strcpy(properties->name, "Stand-in");
    std::iota(std::begin(properties->uuid.bytes), std::end(properties->uuid.bytes), '\xe0');
    properties->totalGlobalMem = *standIn->gpu->info().capacityBytes;
    return cudaSuccess;
})
STAND_IN(cudaDriverGetVersion, AnyGpu, (int* version), (version), {
    *version = 11040;
    return cudaSuccess;
})
STAND_IN(cudaSetDevice, AnyGpu, (int gpu), (gpu), {
    selectedGpu = gpu;
    return cudaSuccess;
})
// The simulated GPU waits for all of its streams whenever memory is freed, which is the only use of this call.
STAND_IN(cudaDeviceSynchronize, OurGpu, (), (), { return cudaSuccess; })
STAND_IN(cudaMemGetInfo, OurGpu, (size_t* freeBytes, size_t* totalBytes), (freeBytes, totalBytes), {
    *totalBytes = standIn->gpu->usage()->totalBytes;
    *freeBytes = *totalBytes - standIn->gpu->usage()->usedBytes;
    return cudaSuccess;
})

STAND_IN(cudaMalloc, OurGpu, (void** memory, size_t bytes), (memory, bytes), {
    return handOutMemory(memory, standIn->gpu->map(bytes), deviceBit);
})
STAND_IN(cudaHostAlloc, OurGpu, (void** memory, size_t bytes, unsigned flags), (memory, bytes, flags), {
    return handOutMemory(memory, standIn->gpu->mapPinned(bytes), 0);
})
STAND_IN(cudaFree, OurGpu, (void* memory), (memory), {
    return hostAddress(memory) != memory ? destroy(memory) : cudaErrorInvalidValue;
})
STAND_IN(cudaFreeHost, OurGpu, (void* memory), (memory), {
    return hostAddress(memory) == memory ? destroy(memory) : cudaErrorInvalidValue;
})

STAND_IN(cudaStreamCreateWithFlags, OurGpu, (cudaStream_t* stream, unsigned flags), (stream, flags), {
    if (flags != cudaStreamNonBlocking) ++standIn->misuses;
    const auto created = *standIn->gpu->createStream();
    return handOut(stream, created.get(), created);
})
STAND_IN(cudaStreamDestroy, OurGpu, (cudaStream_t stream), (stream), { return destroy(stream); })
STAND_IN(cudaStreamWaitEvent, OurGpu, (cudaStream_t stream, cudaEvent_t event, unsigned flags), (stream, event, flags), {
    return statusOf(resourceOf<Stream>(stream).waitFor(resourceOf<StandInEvent>(event)));
})
STAND_IN(cudaMemcpyAsync, OurGpu, (void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream),
         (to, from, bytes, kind, stream), {
    return statusOf(resourceOf<Stream>(stream).copy(hostAddress(to), hostAddress(from), bytes));
})

STAND_IN(cudaEventCreateWithFlags, OurGpu, (cudaEvent_t* event, unsigned flags), (event, flags), {
    const auto created = std::make_shared<StandInEvent>();
    return handOut(event, created.get(), created);
})
STAND_IN(cudaEventDestroy, OurGpu, (cudaEvent_t event), (event), { return destroy(event); })
STAND_IN(cudaEventRecord, OurGpu, (cudaEvent_t event, cudaStream_t stream), (event, stream), {
    resourceOf<StandInEvent>(event) = *resourceOf<Stream>(stream).mark();
    return cudaSuccess;
})
STAND_IN(cudaEventQuery, OurGpu, (cudaEvent_t event), (event), {
    return *resourceOf<StandInEvent>(event)->reached() ? cudaSuccess : cudaErrorNotReady;
})
STAND_IN(cudaEventSynchronize, OurGpu, (cudaEvent_t event), (event), {
    return statusOf(resourceOf<StandInEvent>(event)->wait());
})
// clang-format on

extern "C" decltype(findPictureKernel) __real_findPictureKernel;
extern "C" int __wrap_findPictureKernel() {
    if (!standIn) return __real_findPictureKernel();
    return answer("findPictureKernel", Needs::AnyGpu, [] { return cudaSuccess; });
}

extern "C" decltype(launchPictureKernel) __real_launchPictureKernel;
extern "C" int __wrap_launchPictureKernel(const PictureCanvas* canvas, const PictureJob* jobs, std::size_t count,
                                          void* stream) {
    if (!standIn) return __real_launchPictureKernel(canvas, jobs, count, stream);
    return answer("launchPictureKernel", Needs::OurGpu, [&] {
        PictureCanvas onHost = *canvas;
        onHost.sources = reinterpret_cast<const std::uint8_t*>(hostAddress(canvas->sources));
        onHost.targets = reinterpret_cast<float*>(hostAddress(canvas->targets));
        return statusOf(resourceOf<Stream>(stream).preparePictures(onHost, {jobs, count}));
    });
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
