/* Lets the Python hook trace a tensor on a GPU to its batch, and read a loss there. It never waits for the GPU. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_GPU_HOOK_COPIES_H
#define LOADERSCOPE_CAPTURE_PRELOAD_GPU_HOOK_COPIES_H

#include "core/capture/preload/gpu/cuda_runtime.h"

/* Of one to a GPU. */
void remember_copy(const struct cuda_runtime* runtime, const void* to, const void* from);
/* The block there has been freed, so what is put in its place is no copy. */
void forget_copy(uintptr_t to);

#endif
