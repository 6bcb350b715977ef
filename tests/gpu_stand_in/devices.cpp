// The GPUs as CUDA and NVML describe them, and what each process holds of them.

#include "stand_in.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <mutex>

namespace stand_in {
namespace {

constexpr int mostDevices = 8;
constexpr int firstUuidByte = 0x5a;
constexpr char gpuName[] = "Stand-in GPU";

int deviceCount() {
    return static_cast<int>(setting("STAND_IN_GPUS", 1));
}

/// One process's context on one GPU.
struct Context {
    std::atomic<int> process;
    std::atomic<std::size_t> bytes;
    bool isAlive() const { return process != 0 && getpgid(process) >= 0; }
};
using Contexts = std::array<Context, 64>;
using Ledger = std::array<Contexts, mostDevices>;

/// In a file, it is shared with other programs and with a monitor.
Contexts& contextsOn(int device) {
    static Ledger* const ledger = [] {
        const char* path = std::getenv("STAND_IN_LEDGER");
        const int file = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
        if (file < 0 || ftruncate(file, sizeof(Ledger)) != 0) return new Ledger{};
        return reinterpret_cast<Ledger*>(
            syscall(SYS_mmap, 0L, sizeof(Ledger), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0L));
    }();
    return (*ledger)[device];
}

std::mutex mutex;
std::array<std::atomic<Context*>, mostDevices> ownContexts;

/// A real driver has such mappings too.
void keepOnHost(std::size_t bytes) {
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (pages != MAP_FAILED) std::memset(pages, 1, bytes);
}

Context& ownContext(int device) {
    const std::lock_guard lock(mutex);
    for (Context& context : contextsOn(device)) {
        if (ownContexts[device]) break;
        if (int old = context.process; !context.isAlive() && context.process.compare_exchange_strong(old, getpid())) {
            context.bytes = setting("STAND_IN_CONTEXT_MIB", 0) * mebibyte;
            ownContexts[device] = &context;
            keepOnHost(context.bytes / 10);
        }
    }
    return *ownContexts[device];
}

int deviceOf(const void* nvmlHandle) {
    return static_cast<int>(reinterpret_cast<std::uintptr_t>(nvmlHandle) - 1);
}

int listProcesses(const void* gpu, unsigned* count, std::uint64_t* entries, int wordsEach) {
    constexpr int insufficientSize = 7;
    const unsigned room = *count;
    *count = 0;
    for (const Context& context : contextsOn(deviceOf(gpu))) {
        if (!context.isAlive() || (*count)++ >= room) continue;
        entries[0] = static_cast<std::uint64_t>(context.process);
        entries[1] = context.bytes;
        entries += wordsEach;
    }
    return *count > room ? insufficientSize : 0;
}

}  // namespace

std::size_t capacityBytes() {
    return setting("STAND_IN_CAPACITY_MIB", 24 * 1024) * mebibyte;
}

std::size_t usedBytes(int device) {
    std::size_t sum = 0;
    for (const Context& context : contextsOn(device)) sum += context.isAlive() ? context.bytes.load() : 0;
    return sum;
}

bool charge(int device, std::size_t bytes) {
    Context& context = ownContext(device);
    const std::lock_guard lock(mutex);
    if (usedBytes(device) + bytes > capacityBytes()) return false;
    context.bytes += bytes;
    return true;
}

void refund(int device, std::size_t bytes) {
    ownContext(device).bytes -= bytes;
}

}  // namespace stand_in

using namespace stand_in;

COMMON_ANSWER(giveVersion, int* version) {
    *version = CUDART_VERSION;
    return 0;
}
COMMON_ANSWER(notSupportedByDriver, void) {
    return CUDA_ERROR_NOT_SUPPORTED;
}
COMMON_ANSWER(notSupportedByNvml, void) {
    return 3;
}

ALIASES(giveVersion, cudaDriverGetVersion, cudaRuntimeGetVersion, nvmlSystemGetCudaDriverVersion_v2);
ALIASES(giveHandle, cuCtxGetCurrent, cuDevicePrimaryCtxRetain);
ALIASES(succeed, cuInit, cuCtxSetCurrent, cudaDeviceSynchronize, cudaProfilerStart, cudaProfilerStop, nvmlInit,
        nvmlInit_v2, nvmlShutdown, nvmlDeviceGetGpuFabricInfoV);
ALIASES(notSupportedByNvml, nvmlDeviceGetMemoryInfo_v2, nvmlSystemGetProcessName, nvmlDeviceGetNvLinkRemoteDeviceType,
        nvmlDeviceGetNvLinkRemotePciInfo_v2);

extern "C" {

cudaError_t cudaGetDeviceCount(int* count) {
    *count = deviceCount();
    return cudaSuccess;
}
ALIASES(cudaGetDeviceCount, cuDeviceGetCount, nvmlDeviceGetCount_v2);

int nvmlDeviceGetUtilizationRates(void* /*gpu*/, unsigned* percents) {
    if (!std::getenv("STAND_IN_BUSY_PERCENT")) return notSupportedByNvml();
    percents[0] = percents[1] = static_cast<unsigned>(setting("STAND_IN_BUSY_PERCENT", 0));
    return 0;
}

cudaError_t cudaGetDevice(int* device) {
    *device = currentDevice;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    if (device < 0 || device >= deviceCount()) return lastError = cudaErrorInvalidDevice;
    ownContext(currentDevice = device);
    return cudaSuccess;
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int /*device*/, int /*peer*/) {
    *can = 0;
    return cudaSuccess;
}

CUresult cuDeviceGet(CUdevice* device, int index) {
    *device = index;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
    *flags = 0;
    *active = ownContexts[device] != nullptr;
    return CUDA_SUCCESS;
}

cudaError_t cudaPeekAtLastError() {
    return lastError;
}

cudaError_t cudaGetLastError() {
    const cudaError_t error = lastError;
    lastError = cudaSuccess;
    return error;
}

/// Those of an A10.
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
    cudaDeviceProp& gpu = *properties = {};
    std::snprintf(gpu.name, sizeof gpu.name, "%s", gpuName);
    std::memset(&gpu.uuid, firstUuidByte, sizeof gpu.uuid);
    gpu.uuid.bytes[sizeof gpu.uuid - 1] = static_cast<char>(firstUuidByte + device);
    gpu.totalGlobalMem = capacityBytes();
    gpu.major = 8;
    gpu.minor = 6;
    gpu.multiProcessorCount = 72;
    gpu.warpSize = 32;
    gpu.l2CacheSize = 6 * mebibyte;
    gpu.maxThreadsPerBlock = gpu.maxThreadsDim[0] = gpu.maxThreadsDim[1] = 1024;
    gpu.maxThreadsDim[2] = 64;
    gpu.maxThreadsPerMultiProcessor = 1536;
    gpu.maxBlocksPerMultiProcessor = 16;
    gpu.maxGridSize[0] = INT32_MAX;
    gpu.maxGridSize[1] = gpu.maxGridSize[2] = 65535;
    gpu.sharedMemPerBlock = 49152;
    gpu.sharedMemPerBlockOptin = 101376;
    gpu.sharedMemPerMultiprocessor = 102400;
    gpu.regsPerBlock = gpu.regsPerMultiprocessor = 65536;
    gpu.unifiedAddressing = 1;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
    cudaDeviceProp gpu;
    cudaGetDeviceProperties(&gpu, device);
    switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: *value = gpu.major; break;
    case cudaDevAttrComputeCapabilityMinor: *value = gpu.minor; break;
    case cudaDevAttrMultiProcessorCount: *value = gpu.multiProcessorCount; break;
    case cudaDevAttrWarpSize: *value = gpu.warpSize; break;
    case cudaDevAttrMaxGridDimX: *value = gpu.maxGridSize[0]; break;
    case cudaDevAttrMaxThreadsPerBlock: *value = gpu.maxThreadsPerBlock; break;
    case cudaDevAttrMaxThreadsPerMultiProcessor: *value = gpu.maxThreadsPerMultiProcessor; break;
    case cudaDevAttrMaxSharedMemoryPerBlock: *value = static_cast<int>(gpu.sharedMemPerBlock); break;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: *value = static_cast<int>(gpu.sharedMemPerBlockOptin); break;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: *value = static_cast<int>(gpu.sharedMemPerMultiprocessor); break;
    case cudaDevAttrMemoryPoolsSupported: *value = 1; break;
    default: *value = 0;
    }
    return cudaSuccess;
}
ALIASES(cudaDeviceGetAttribute, cuDeviceGetAttribute);  // The two enumerations have the same numbers.

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned /*version*/,
                                             unsigned long long /*flags*/, cudaDriverEntryPointQueryResult* result) {
    *function = dlsym(RTLD_DEFAULT, name);
    if (!*function) *function = reinterpret_cast<void*>(notSupportedByDriver);
    if (result) *result = cudaDriverEntryPointSuccess;
    return cudaSuccess;
}
#endif

CUresult cuGetErrorString(CUresult /*error*/, const char** text) {
    *text = "refused by the stand-in";
    return CUDA_SUCCESS;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, std::uintptr_t* gpu) {
    *gpu = index + 1;
    return 0;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* /*bus*/, std::uintptr_t* gpu) {
    return nvmlDeviceGetHandleByIndex_v2(static_cast<unsigned>(currentDevice), gpu);
}

int nvmlDeviceGetName(void* /*gpu*/, char* text, unsigned room) {
    std::snprintf(text, room, "%s", gpuName);
    return 0;
}

int nvmlDeviceGetUUID(void* gpu, char* text, unsigned room) {
    std::snprintf(text, room, "GPU-5a5a5a5a-5a5a-5a5a-5a5a-5a5a5a5a5a%02x", firstUuidByte + deviceOf(gpu));
    return 0;
}

int nvmlDeviceGetMemoryInfo(void* gpu, std::size_t* totalFreeAndUsed) {
    totalFreeAndUsed[0] = capacityBytes();
    totalFreeAndUsed[2] = usedBytes(deviceOf(gpu));
    totalFreeAndUsed[1] = totalFreeAndUsed[0] - totalFreeAndUsed[2];
    return 0;
}

int nvmlDeviceGetComputeRunningProcesses(void* gpu, unsigned* count, std::uint64_t* entries) {
    return listProcesses(gpu, count, entries, 2);
}

int nvmlDeviceGetComputeRunningProcesses_v3(void* gpu, unsigned* count, std::uint64_t* entries) {
    return listProcesses(gpu, count, entries, 3);
}

}  // extern "C"
