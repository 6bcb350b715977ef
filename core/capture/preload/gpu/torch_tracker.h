/* Subscribes to the entries that PyTorch's allocator makes for its history, whether or not it keeps one.
 *
 * They have what its reports to the profiler lack, but the call that subscribes is not exported, and an entry's layout
 * is no promise. So this is attempted only where every symbol is as expected, and the entries are not to be believed
 * unless they agree with those reports. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_GPU_TORCH_TRACKER_H
#define LOADERSCOPE_CAPTURE_PRELOAD_GPU_TORCH_TRACKER_H

#include "core/capture/stack.h"

#include <stdbool.h>

enum trace_action {
    TRACED_ALLOCATION,
    TRACED_FREE_REQUEST,
    TRACED_FREE_COMPLETION,
    TRACED_SEGMENT_ALLOCATION,
    TRACED_SEGMENT_FREE,
    TRACED_SEGMENT_MAP,
    TRACED_SEGMENT_UNMAP,
    TRACED_SNAPSHOT,
    TRACED_FAILURE
};

/* The start of PyTorch's TraceEntry. */
struct trace_entry {
    int action;
    int8_t device;
    uintptr_t address; /* For a failure, the device's free bytes. */
    const void* context[2];
    uintptr_t stream;
    size_t bytes;     /* Of a block, as requested. */
    uint64_t pool[2]; /* Older releases have the processor's clock here. */
};

/* An address in the library that holds the allocator, once it has been subscribed to. */
const void* allocators_code(void);
/* By the program, as it runs. False where that cannot be told. */
bool is_caching_turned_off(void);
/* Whether the stack passes through a request to the allocator. False where that cannot be told. */
bool is_inside_request(const struct stack* stack);

#endif
