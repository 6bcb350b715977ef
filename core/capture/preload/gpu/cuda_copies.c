/* Stands in front of the CUDA runtime's copies, and logs those that go to a GPU. It never waits for the GPU. */

#include "core/capture/log.h"
#include "core/capture/preload/gpu/devices.h"
#include "core/capture/preload/gpu/hook_copies.h"

enum { HOST_TO_DEVICE = 1, BY_ADDRESSES = 4 };        /* Of cudaMemcpyKind. */
enum { UNREGISTERED = 0, PINNED = 1, ON_DEVICE = 2 }; /* Of cudaMemoryType. */
enum { LEAST_TIMED_BYTES = 1 << 20 };

#define PER_THREAD_STREAM ((void*)2)

/* Negative if unknown. */
static int type_of_memory(const struct cuda_runtime* runtime, const void* memory) {
    /* The type comes first in cudaPointerAttributes, which has grown over the versions. */
    int attributes[64] __attribute__((aligned(8)));
    return may_ask(runtime) &&
                   is_answered(runtime, CALL_CUDA(runtime, CALL_cudaPointerGetAttributes, attributes, memory))
               ? attributes[0]
               : -1;
}

/* To query a stream that is being captured into a graph would spoil the graph. So might any query while another thread
 * captures, unless this one's mode is relaxed. */
static bool is_idle(const struct cuda_runtime* runtime, void* stream) {
    int mode = RELAXED_CAPTURE_MODE;
    if (!may_ask(runtime) || !is_answered(runtime, CALL_CUDA(runtime, CALL_cudaThreadExchangeStreamCaptureMode, &mode)))
        return false;
    int is_captured = 0;
    const bool idle = is_answered(runtime, CALL_CUDA(runtime, CALL_cudaStreamIsCapturing, stream, &is_captured)) &&
                      !is_captured && is_answered(runtime, CALL_CUDA(runtime, CALL_cudaStreamQuery, stream));
    CALL_CUDA(runtime, CALL_cudaThreadExchangeStreamCaptureMode, &mode);
    return idle;
}

static int copy(enum cuda_call call, void* to, const void* from, size_t bytes, int kind, void* stream,
                const void* caller) {
    const struct cuda_runtime* runtime = cuda_runtime_of(caller);
    const bool is_logged =
        bytes > 0 && is_gpu_recorded() &&
        (kind == HOST_TO_DEVICE || (kind == BY_ADDRESSES && type_of_memory(runtime, to) == ON_DEVICE));
    if (!is_logged) return CALL_CUDA(runtime, call, to, from, bytes, kind, stream);

    const int source = type_of_memory(runtime, from);
    const bool is_per_thread = !stream && (call == CALL_cudaMemcpy_ptds || call == CALL_cudaMemcpyAsync_ptsz);
    /* On a busy stream the call also waits for earlier kernels, and that time is not the copy's. */
    const bool is_timed = source == UNREGISTERED && bytes >= LEAST_TIMED_BYTES &&
                          is_idle(runtime, is_per_thread ? PER_THREAD_STREAM : stream);
    const int64_t began_ns = now_ns();
    const int status = CALL_CUDA(runtime, call, to, from, bytes, kind, stream);
    const uint64_t duration_ns = is_timed ? (uint64_t)(now_ns() - began_ns) : 0;
    const int device =
        status == CUDA_SUCCESS && (source == UNREGISTERED || source == PINNED) ? current_device(caller) : -1;
    if (status == CUDA_SUCCESS) remember_copy(runtime, to, from);
    if (device >= 0)
        LOG_EVENT(cuda_copied, .device = (uint64_t)device, .target = (uintptr_t)to, .source = (uintptr_t)from,
                  .bytes = bytes, .is_pinned = source == PINNED, .duration_ns = duration_ns);
    return status;
}

#define DEFINE_COPY(name)                                                                                              \
    EXPORTED int name(void* to, const void* from, size_t bytes, int kind) {                                            \
        return copy(CALL_##name, to, from, bytes, kind, NULL, __builtin_return_address(0));                            \
    }
DEFINE_COPY(cudaMemcpy)
DEFINE_COPY(cudaMemcpy_ptds)

#define DEFINE_COPY_ON_STREAM(name)                                                                                    \
    EXPORTED int name(void* to, const void* from, size_t bytes, int kind, void* stream) {                              \
        return copy(CALL_##name, to, from, bytes, kind, stream, __builtin_return_address(0));                          \
    }
DEFINE_COPY_ON_STREAM(cudaMemcpyAsync)
DEFINE_COPY_ON_STREAM(cudaMemcpyAsync_ptsz)
