// Device memory is anonymous pages under a capacity, and a copy is memmove. Pages that no copy writes cost nothing.

#include "stand_in.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

using namespace stand_in;

namespace {

constexpr std::size_t granuleBytes = 2 * mebibyte;

std::size_t roundUp(std::size_t bytes) {
    return (bytes + granuleBytes - 1) / granuleBytes * granuleBytes;
}

/// A raw system call, so that a recorder that wraps mmap does not take the GPU's memory for the host's.
char* mapPages(void* at, std::size_t bytes, int protection) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0);
    return reinterpret_cast<char*>(syscall(SYS_mmap, at, bytes, protection, flags, -1, 0L));
}

void unmapPages(void* at, std::size_t bytes) {
    syscall(SYS_munmap, at, bytes);
}

char* mapAligned(std::size_t bytes, int protection) {
    char* wide = mapPages(nullptr, bytes + granuleBytes, protection);
    if (wide == MAP_FAILED) return nullptr;
    char* start = reinterpret_cast<char*>(roundUp(reinterpret_cast<std::size_t>(wide)));
    unmapPages(wide, start - wide);
    unmapPages(start + bytes, wide + granuleBytes - start);
    return start;
}

struct Range {
    std::size_t bytes = 0;
    cudaMemoryType type = cudaMemoryTypeUnregistered;
    int device = 0;
};

std::mutex rangesMutex;
auto& ranges = *new std::map<const char*, Range>;  // Never destroyed: PyTorch frees memory during exit.

cudaError_t remember(void* start, std::size_t bytes, cudaMemoryType type) {
    if (!start) return lastError = cudaErrorMemoryAllocation;
    const std::lock_guard lock(rangesMutex);
    ranges[static_cast<char*>(start)] = {bytes, type, currentDevice};
    return cudaSuccess;
}

Range forget(void* start) {
    const std::lock_guard lock(rangesMutex);
    const auto entry = ranges.extract(static_cast<char*>(start));
    return entry ? entry.mapped() : Range{};
}

}  // namespace

extern "C" {

cudaError_t cudaMalloc(void** start, std::size_t bytes) {
    bytes = roundUp(bytes);
    *start = charge(currentDevice, bytes) ? mapAligned(bytes, PROT_READ | PROT_WRITE) : nullptr;
    return remember(*start, bytes, cudaMemoryTypeDevice);
}

cudaError_t cudaFree(void* start) {
    const Range range = forget(start);
    refund(range.device, range.bytes);
    unmapPages(start, range.bytes);
    return cudaSuccess;
}

ALIASES(cudaMalloc, cudaMallocAsync, cudaMallocManaged);
ALIASES(cudaFree, cudaFreeAsync);
ALIASES(giveHandle, cudaDeviceGetDefaultMemPool);
ALIASES(succeed, cudaMemPoolSetAttribute, cudaMemPoolTrimTo);

/// Shared pages from the C library's mmap, which a recorder must not count twice.
cudaError_t cudaHostAlloc(void** start, std::size_t bytes, unsigned /*flags*/) {
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *start = pages == MAP_FAILED ? nullptr : pages;
    return remember(*start, bytes, cudaMemoryTypeHost);
}
ALIASES(cudaHostAlloc, cudaMallocHost);

cudaError_t cudaFreeHost(void* start) {
    munmap(start, forget(start).bytes);
    return cudaSuccess;
}

cudaError_t cudaHostRegister(void* start, std::size_t bytes, unsigned /*flags*/) {
    return remember(start, bytes, cudaMemoryTypeHost);
}

cudaError_t cudaHostGetDevicePointer(void** onDevice, void* onHost, unsigned /*flags*/) {
    *onDevice = onHost;
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void* start) {
    forget(start);
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* freeBytes, std::size_t* totalBytes) {
    *totalBytes = capacityBytes();
    *freeBytes = *totalBytes - std::min(*totalBytes, usedBytes(currentDevice));
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
    const std::lock_guard lock(rangesMutex);
    const char* at = static_cast<const char*>(pointer);
    *attributes = {};
    const auto next = ranges.upper_bound(at);
    if (next == ranges.begin()) return cudaSuccess;
    if (const auto& [start, range] = *std::prev(next); at < start + range.bytes) {
        attributes->type = range.type;
        attributes->device = range.device;
        attributes->devicePointer = attributes->hostPointer = const_cast<char*>(at);
    }
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/) {
    std::memmove(to, from, bytes);
    return cudaSuccess;
}
ALIASES(cudaMemcpy, cudaMemcpyAsync);

cudaError_t cudaMemset(void* start, int value, std::size_t bytes) {
    if (bytes <= mebibyte) std::memset(start, value, bytes);  // A larger one would cost the host as much as the GPU.
    return cudaSuccess;
}
ALIASES(cudaMemset, cudaMemsetAsync);

// Expandable segments. A handle is the size of its pages plus their GPU, and they keep nothing once unmapped.

CUresult cuMemAddressReserve(CUdeviceptr* start, std::size_t bytes, std::size_t /*alignment*/, CUdeviceptr /*wish*/,
                             unsigned long long /*flags*/) {
    char* pages = mapAligned(bytes, PROT_NONE);
    *start = reinterpret_cast<CUdeviceptr>(pages);
    return static_cast<CUresult>(remember(pages, bytes, cudaMemoryTypeDevice));
}

CUresult cuMemAddressFree(CUdeviceptr start, std::size_t bytes) {
    forget(reinterpret_cast<void*>(start));
    unmapPages(reinterpret_cast<void*>(start), bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, std::size_t bytes, const CUmemAllocationProp* properties,
                     unsigned long long /*flags*/) {
    if (!charge(properties->location.id, bytes)) return CUDA_ERROR_OUT_OF_MEMORY;
    *handle = bytes + properties->location.id;
    return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
    refund(static_cast<int>(handle % granuleBytes), handle - handle % granuleBytes);
    return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr start, std::size_t bytes, std::size_t /*offset*/, CUmemGenericAllocationHandle /*handle*/,
                  unsigned long long /*flags*/) {
    mapPages(reinterpret_cast<void*>(start), bytes, PROT_READ | PROT_WRITE);
    return CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr start, std::size_t bytes) {
    mapPages(reinterpret_cast<void*>(start), bytes, PROT_NONE);
    return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationGranularity(std::size_t* bytes, const CUmemAllocationProp* /*properties*/,
                                       CUmemAllocationGranularity_flags /*option*/) {
    *bytes = granuleBytes;
    return CUDA_SUCCESS;
}
ALIASES(succeed, cuMemSetAccess);

}  // extern "C"
