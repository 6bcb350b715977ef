/* Copies a batch's values for a window or a trace, as core/base/wire/pause_control.h describes. */
#ifndef LOADERSCOPE_CAPTURE_BATCH_VALUES_H
#define LOADERSCOPE_CAPTURE_BATCH_VALUES_H

#include "core/capture/log.h"

struct tensor_values {
    const char* name;
    const char* dtype; /* NumPy's or PyTorch's name, or "string". */
    const char* device;
    const void* data; /* In host memory; null where it cannot be read. */
    uint64_t item_bytes;
    uint64_t rank;
    const int64_t* shape;
    const int64_t* strides;      /* In elements, as the program sees them. */
    const int64_t* data_strides; /* In bytes, of `data`. */
    uint64_t storage;
    uint64_t storage_bytes;
    uint64_t storage_offset; /* In elements. */
    int64_t slot;            /* Negative unless it is one sample's part of a list. */
};

struct batch_values {
    ls_id batch;
    bool is_held;
    bool is_of_stages; /* They are its samples after each transform. */
    const char* mean;  /* What its pictures were normalised with, as numbers between spaces. Null if unknown. */
    const char* deviation;
    const char* about; /* JSON that says how to read them, or null. */
    size_t count;
    const struct tensor_values* tensors;
};

/* Call for each batch. If it is true, hand the values over next. */
bool are_values_wanted(bool is_held);
/* For a batch that is yet to be loaded: 2 if a window is likely to stop at it, 1 if it may be looked at, or else 0. */
int how_much_are_stages_wanted(uint64_t number);
void hand_over_values(const struct batch_values* values);

#endif
