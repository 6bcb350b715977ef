/* Stands in front of the CUDA runtime's calls that allocate, pin and free. */

#include "core/capture/log.h"
#include "core/capture/preload/gpu/devices.h"
#include "core/capture/preload/gpu/torch_allocator.h"
#include "core/capture/preload/gpu/torch_pinned.h"

#include <stdlib.h>
#include <string.h>

#define CALLER __builtin_return_address(0)

static bool is_for_pytorchs_cache(const struct cuda_runtime* runtime) {
    static enum { UNDECIDED, CACHED, UNCACHED } mode;
    if (!runtime->is_for_pytorch_allocator) return false;
    if (mode == UNDECIDED) {
        const char* uncached = getenv("PYTORCH_NO_CUDA_MEMORY_CACHING");
        mode = uncached && strcmp(uncached, "0") != 0 ? UNCACHED : CACHED;
    }
    return mode == CACHED && !is_caching_turned_off();
}

static int note_allocation(int status, void* const* memory, size_t bytes, const void* caller) {
    const bool is_news = bytes > 0 && (status == CUDA_SUCCESS || status == CUDA_OUT_OF_MEMORY);
    const int device = is_news && is_gpu_recorded() ? current_device(caller) : -1;
    if (device < 0) return status;
    if (status == CUDA_SUCCESS)
        LOG_EVENT(cuda_allocated, .device = (uint64_t)device, .address = (uintptr_t)*memory, .bytes = bytes,
                  .is_by_pytorch = cuda_runtime_of(caller)->is_for_pytorch_allocator);
    else
        LOG_EVENT(cuda_refused, .device = (uint64_t)device, .bytes = bytes,
                  .is_by_pytorch = cuda_runtime_of(caller)->is_for_pytorch_allocator);
    return status;
}

EXPORTED int cudaMalloc(void** memory, size_t bytes) {
    const struct cuda_runtime* runtime = cuda_runtime_of(CALLER);
    const int status = CALL_CUDA(runtime, CALL_cudaMalloc, memory, bytes);
    if (!is_for_pytorchs_cache(runtime)) return note_allocation(status, memory, bytes, CALLER);
    note_segment_request(status == CUDA_SUCCESS ? *memory : NULL, bytes);
    return status;
}

/* The third argument is flags or a stream. */
#define DEFINE_ALLOCATION(name)                                                                                        \
    EXPORTED int name(void** memory, size_t bytes, uintptr_t third) {                                                  \
        return note_allocation(CALL_CUDA(cuda_runtime_of(CALLER), CALL_##name, memory, bytes, third), memory, bytes,   \
                               CALLER);                                                                                \
    }
DEFINE_ALLOCATION(cudaMallocManaged)
DEFINE_ALLOCATION(cudaMallocAsync)
DEFINE_ALLOCATION(cudaMallocAsync_ptsz)

EXPORTED int cudaMallocPitch(void** memory, size_t* pitch_bytes, size_t row_bytes, size_t rows) {
    const int status = CALL_CUDA(cuda_runtime_of(CALLER), CALL_cudaMallocPitch, memory, pitch_bytes, row_bytes, rows);
    return note_allocation(status, memory, (status == CUDA_SUCCESS ? *pitch_bytes : row_bytes) * rows, CALLER);
}

/* Logged before the call, after which another thread may get the same address. */
static int free_memory(enum cuda_call call, void* memory, void* stream, const void* caller) {
    const struct cuda_runtime* runtime = cuda_runtime_of(caller);
    if (memory && is_gpu_recorded()) {
        if (call == CALL_cudaFree && is_for_pytorchs_cache(runtime))
            log_segment_release(memory, 0);
        else
            LOG_EVENT(cuda_freed, .address = (uintptr_t)memory);
    }
    return CALL_CUDA(runtime, call, memory, stream);
}

/* Only the asynchronous ones have a stream. */
#define DEFINE_RELEASE(name)                                                                                           \
    EXPORTED int name(void* memory, void* stream) {                                                                    \
        return free_memory(CALL_##name, memory, stream, CALLER);                                                       \
    }
DEFINE_RELEASE(cudaFree)
DEFINE_RELEASE(cudaFreeAsync)
DEFINE_RELEASE(cudaFreeAsync_ptsz)
DEFINE_RELEASE(cudaFreeHost)
DEFINE_RELEASE(cudaHostUnregister)

EXPORTED int cudaDeviceReset(void) {
    const int device = is_any_device_announced() && is_gpu_recorded() ? current_device(CALLER) : -1;
    if (device >= 0) LOG_EVENT(cuda_reset, .device = (uint64_t)device);
    return CALL_CUDA(cuda_runtime_of(CALLER), CALL_cudaDeviceReset, 0);
}

/* `subject` is the memory to register, or else where the new memory's address goes. */
static int pin(enum cuda_call call, void* subject, size_t bytes, unsigned flags, const void* caller) {
    const struct cuda_runtime* runtime = cuda_runtime_of(caller);
    const bool is_segment = take_pinned_request();
    /* The driver maps these pages as shared, and they would be counted as such too. */
    ++own_work_depth;
    const int status = CALL_CUDA(runtime, call, subject, bytes, flags);
    --own_work_depth;
    const bool is_registered = call == CALL_cudaHostRegister;
    if (status == CUDA_SUCCESS && bytes > 0 && is_gpu_recorded())
        LOG_EVENT(cuda_pinned, .address = (uintptr_t)(is_registered ? subject : *(void**)subject), .bytes = bytes,
                  .is_segment = is_segment);
    return status;
}

EXPORTED int cudaHostAlloc(void** memory, size_t bytes, unsigned flags) {
    return pin(CALL_cudaHostAlloc, (void*)memory, bytes, flags, CALLER);
}

EXPORTED int cudaMallocHost(void** memory, size_t bytes) {
    return pin(CALL_cudaMallocHost, (void*)memory, bytes, 0, CALLER);
}

EXPORTED int cudaHostRegister(void* memory, size_t bytes, unsigned flags) {
    return pin(CALL_cudaHostRegister, memory, bytes, flags, CALLER);
}
