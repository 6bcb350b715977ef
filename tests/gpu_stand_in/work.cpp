// Streams, events, kernels, cuBLAS and cuDNN. All work is over as soon as it is asked for, and none has a result.

#include "stand_in.h"

#include <chrono>
#include <cstring>

using namespace stand_in;

namespace {

using Time = std::chrono::steady_clock::time_point;

}  // namespace

ALIASES(giveHandle, cudaStreamCreate, cudaStreamCreateWithFlags, cudaStreamCreateWithPriority);
ALIASES(giveZeroSecond, cudaStreamIsCapturing, cudaStreamGetCaptureInfo, cudaStreamGetCaptureInfo_v2,
        cudaStreamGetPriority);
ALIASES(succeed, cudaStreamDestroy, cudaStreamSynchronize, cudaStreamWaitEvent, cudaEventSynchronize,
        cudaThreadExchangeStreamCaptureMode, cudaMemcpyPeerAsync);

ALIASES(succeed, __cudaPushCallConfiguration, __cudaPopCallConfiguration, __cudaLaunchKernel, cudaLaunchKernel,
        cudaLaunchKernelExC, cudaLaunchCooperativeKernel, cudaFuncSetAttribute, cuLaunchKernel, cuFuncSetAttribute);
ALIASES(giveHandle, __cudaGetKernel, cuModuleLoadData, cuModuleLoadDataEx, cuModuleGetFunction);
ALIASES(giveOne, cudaOccupancyMaxActiveBlocksPerMultiprocessor, cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags);

// cuBLAS's workspace is PyTorch's own allocation, and so is real.
ALIASES(giveHandle, cublasCreate_v2, cublasLtMatmulDescCreate, cublasLtMatmulPreferenceCreate,
        cublasLtMatrixLayoutCreate);
ALIASES(giveZeroSecond, cublasGetMathMode, cublasGetPointerMode_v2);
ALIASES(succeed, cublasDestroy_v2, cublasSetStream_v2, cublasSetWorkspace_v2, cublasSetMathMode,
        cublasSetPointerMode_v2, cublasSgemm_v2, cublasDgemm_v2, cublasSgemmEx, cublasGemmEx, cublasSgemmStridedBatched,
        cublasDgemmStridedBatched, cublasGemmStridedBatchedEx, cublasSgemv_v2, cublasDgemv_v2, cublasSdot_v2,
        cublasDdot_v2, cublasDotEx, cublasLtMatmul, cublasLtMatmulDescDestroy, cublasLtMatmulDescSetAttribute,
        cublasLtMatmulPreferenceDestroy, cublasLtMatmulPreferenceSetAttribute, cublasLtMatrixLayoutDestroy,
        cublasLtMatrixLayoutSetAttribute);

// cuDNN has one plan for everything, which needs no workspace.
ALIASES(giveHandle, cudnnCreate, cudnnCreateTensorDescriptor);
ALIASES(succeed, cudnnSetStream, cudnnSetTensorNdDescriptor, cudnnDestroyTensorDescriptor,
        cudnnBackendDestroyDescriptor, cudnnBackendSetAttribute, cudnnBackendFinalize, cudnnBackendExecute,
        cudnnBatchNormalizationForwardTrainingEx, cudnnBatchNormalizationForwardInference,
        cudnnBatchNormalizationBackwardEx);

extern "C" {

/// While the variable is set, which a program may do as it runs, work is over only once it is waited for.
cudaError_t cudaStreamQuery(cudaStream_t /*stream*/) {
    return setting("STAND_IN_BUSY", 0) != 0 ? lastError = cudaErrorNotReady : cudaSuccess;
}
ALIASES(cudaStreamQuery, cudaEventQuery);

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
    *least = 0;
    *greatest = -5;
    return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t /*stream*/, cudaHostFn_t function, void* data) {
    function(data);
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
    *event = reinterpret_cast<cudaEvent_t>(new Time);
    return cudaSuccess;
}
ALIASES(cudaEventCreate, cudaEventCreateWithFlags);

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    delete reinterpret_cast<Time*>(event);
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t /*stream*/) {
    *reinterpret_cast<Time*>(event) = Time::clock::now();
    return cudaSuccess;
}
ALIASES(cudaEventRecord, cudaEventRecordWithFlags);

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t from, cudaEvent_t to) {
    const std::chrono::duration<float, std::milli> span = *reinterpret_cast<Time*>(to) - *reinterpret_cast<Time*>(from);
    *milliseconds = span.count();
    return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* /*kernel*/) {
    *attributes = {};
    attributes->ptxVersion = attributes->binaryVersion = 86;
    attributes->maxThreadsPerBlock = 1024;
    attributes->numRegs = 32;
    return cudaSuccess;
}

int cublasLtMatmulAlgoGetHeuristic(void*, void*, void*, void*, void*, void*, void*, int, void* results, int* count) {
    constexpr std::size_t resultBytes = 96;
    std::memset(results, 0, resultBytes);
    *count = 1;
    return 0;
}

int cudnnGetStream(void* /*handle*/, void** stream) {
    *stream = nullptr;
    return 0;
}

int cudnnBackendCreateDescriptor(int /*type*/, void** descriptor) {
    return giveHandle(descriptor);
}

int cudnnBackendGetAttribute(void* /*descriptor*/, int attribute, int type, std::int64_t room, std::int64_t* count,
                             void* values) {
    constexpr int int64Type = 3;
    constexpr int descriptorType = 15;
    constexpr int engineKnobs = 1302;
    constexpr int knobChoices = 302;
    if (count)
        *count = type == int64Type || (type == descriptorType && attribute != engineKnobs && attribute != knobChoices);
    if (type == int64Type && room > 0 && values) *static_cast<std::int64_t*>(values) = 0;
    return 0;
}

int cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize(void*, int, int, void*, void*, void*, void*, void*,
                                                             std::size_t* bytes) {
    *bytes = 0;
    return 0;
}

int cudnnGetBatchNormalizationBackwardExWorkspaceSize(void*, int, int, void*, void*, void*, void*, void*, void*, void*,
                                                      std::size_t* bytes) {
    *bytes = 0;
    return 0;
}

int cudnnGetBatchNormalizationTrainingExReserveSpaceSize(void*, int, int, void*, void*, std::size_t* bytes) {
    *bytes = 0;
    return 0;
}

}  // extern "C"
