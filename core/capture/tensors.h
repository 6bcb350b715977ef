/* Arithmetic on the tensors that programs describe. */
#ifndef LOADERSCOPE_CAPTURE_TENSORS_H
#define LOADERSCOPE_CAPTURE_TENSORS_H

#include "core/capture/annotations.h"

enum { MAX_RANK = 64 };

static inline bool is_well_formed(const struct ls_tensor* tensor) {
    return tensor && tensor->rank <= MAX_RANK && (tensor->rank == 0 || tensor->shape);
}

static inline uint64_t bytes_of(enum ls_dtype dtype, const int64_t* extents, size_t rank) {
    static const uint8_t element_bytes[] = {[LS_BOOL] = 1,
                                            [LS_INT8] = 1,
                                            [LS_INT16] = 2,
                                            [LS_INT32] = 4,
                                            [LS_INT64] = 8,
                                            [LS_UINT8] = 1,
                                            [LS_UINT16] = 2,
                                            [LS_UINT32] = 4,
                                            [LS_UINT64] = 8,
                                            [LS_FLOAT16] = 2,
                                            [LS_FLOAT32] = 4,
                                            [LS_FLOAT64] = 8,
                                            [LS_COMPLEX64] = 8,
                                            [LS_COMPLEX128] = 16,
                                            [LS_BYTES] = 1,
                                            [LS_STRING] = 1,
                                            [LS_BFLOAT16] = 2,
                                            [LS_FLOAT8_E4M3FN] = 1,
                                            [LS_FLOAT8_E4M3FNUZ] = 1,
                                            [LS_FLOAT8_E5M2] = 1,
                                            [LS_FLOAT8_E5M2FNUZ] = 1,
                                            [LS_FLOAT8_E8M0FNU] = 1};
    uint64_t bytes = (size_t)dtype < sizeof element_bytes ? element_bytes[dtype] : 0;
    for (size_t axis = 0; axis < rank; ++axis) bytes *= (uint64_t)extents[axis];
    return bytes;
}

/* Returns whether the tensor is dense, in C order. */
static inline bool find_strides(const struct ls_tensor* tensor, int64_t* strides) {
    bool is_dense = true;
    uint64_t stride = 1;
    for (size_t axis = tensor->rank; axis-- > 0; stride *= (uint64_t)tensor->shape[axis]) {
        strides[axis] = tensor->strides ? tensor->strides[axis] : (int64_t)stride;
        is_dense &= tensor->shape[axis] == 1 || strides[axis] == (int64_t)stride;
    }
    return is_dense || stride == 0;
}

#endif
