/* Logs what PyTorch's caching allocator does, on the thread that asks and under the allocator's own lock. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_GPU_TORCH_ALLOCATOR_H
#define LOADERSCOPE_CAPTURE_PRELOAD_GPU_TORCH_ALLOCATOR_H

#include "core/capture/preload/gpu/torch_tracker.h"

/* The allocator has asked the runtime for a segment, which is null if that was refused. */
void note_segment_request(const void* segment, size_t bytes);
/* `bytes` is 0 for the whole of a fixed segment. */
void log_segment_release(const void* segment, size_t bytes);
void note_trace_entry(const struct trace_entry* entry);

#endif
