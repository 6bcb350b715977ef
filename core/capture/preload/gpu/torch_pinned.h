/* Logs the blocks of PyTorch's pinned allocator, which hands the same pages out again without telling anyone. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_GPU_TORCH_PINNED_H
#define LOADERSCOPE_CAPTURE_PRELOAD_GPU_TORCH_PINNED_H

#include <stdbool.h>

/* Whether the pages that the thread is about to pin are for that allocator. True only once for each request. */
bool take_pinned_request(void);

#endif
