/* Tells the log which GPUs the process uses. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_GPU_DEVICES_H
#define LOADERSCOPE_CAPTURE_PRELOAD_GPU_DEVICES_H

#include "core/capture/preload/gpu/cuda_runtime.h"

/* PyTorch's c10::DeviceType::CUDA. */
enum { CUDA_DEVICE_TYPE = 1 };

/* Whether the thread's use of a GPU is to be logged. */
bool is_gpu_recorded(void);
/* Call before the first record that names the device. It is known by CUDA's index. */
void announce_device(int device, const void* caller);
bool is_any_device_announced(void);
/* Announces the thread's current device. Negative if there is none. */
int current_device(const void* caller);

/* PyTorch has been given these options for its allocator. */
void note_allocator_settings(const char* text);

#endif
