/* Finds the CUDA runtime that a caller was linked against. A process may hold several, of different versions.
 *
 * The types are declared here, so that this library builds with no toolkit and serves every version. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_GPU_CUDA_RUNTIME_H
#define LOADERSCOPE_CAPTURE_PRELOAD_GPU_CUDA_RUNTIME_H

#include "core/capture/preload/next.h"

enum { CUDA_SUCCESS = 0, CUDA_OUT_OF_MEMORY = 2, CUDA_NO_DRIVER = 35 };
enum { RELAXED_CAPTURE_MODE = 2 };

/* The calls that this library stands in front of, and those that it makes itself. */
// clang-format off
#define EACH_CUDA_CALL(X) \
    X(cudaMalloc) X(cudaMallocManaged) X(cudaMallocPitch) X(cudaMallocAsync) X(cudaMallocAsync_ptsz) \
    X(cudaFree) X(cudaFreeAsync) X(cudaFreeAsync_ptsz) X(cudaDeviceReset) \
    X(cudaHostAlloc) X(cudaMallocHost) X(cudaFreeHost) X(cudaHostRegister) X(cudaHostUnregister) \
    X(cudaMemcpy) X(cudaMemcpy_ptds) X(cudaMemcpyAsync) X(cudaMemcpyAsync_ptsz) \
    X(cudaGetDevice) X(cudaGetDeviceProperties) X(cudaPointerGetAttributes) X(cudaStreamIsCapturing) \
    X(cudaStreamQuery) X(cudaThreadExchangeStreamCaptureMode) X(cudaPeekAtLastError) X(cudaGetLastError)
// clang-format on

enum cuda_call {
#define NUMBER_OF(name) CALL_##name,
    EACH_CUDA_CALL(NUMBER_OF) CUDA_CALLS
#undef NUMBER_OF
};

/* The runtime as one module of the program sees it. */
struct cuda_runtime {
    bool is_for_pytorch_allocator; /* The module is libc10_cuda.so. */
    any_function calls[CUDA_CALLS];
};

/* Never null. A call that no library defines fails with CUDA_NO_DRIVER, for a program that merely found this library's
 * definition with dlsym. */
const struct cuda_runtime* cuda_runtime_of(const void* caller);

/* None of these calls takes more than five arguments, and all of those are integers or pointers. */
typedef int (*cuda_function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);
#define CALL_WITH_FIVE(function, a, b, c, d, e, ...)                                                                   \
    ((cuda_function)(function))((uintptr_t)(a), (uintptr_t)(b), (uintptr_t)(c), (uintptr_t)(d), (uintptr_t)(e))
#define CALL_CUDA(runtime, call, ...) CALL_WITH_FIVE((runtime)->calls[call], __VA_ARGS__, 0, 0, 0, 0, 0)

/* Each call of our own is made only while the thread has no error pending, and takes back any that it causes, so the
 * program's next look at the last error finds what it would have. */
static inline bool may_ask(const struct cuda_runtime* runtime) {
    return CALL_CUDA(runtime, CALL_cudaPeekAtLastError, 0) == CUDA_SUCCESS;
}

static inline bool is_answered(const struct cuda_runtime* runtime, int status) {
    if (status != CUDA_SUCCESS) CALL_CUDA(runtime, CALL_cudaGetLastError, 0);
    return status == CUDA_SUCCESS;
}

#endif
