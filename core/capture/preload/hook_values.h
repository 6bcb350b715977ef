/* Reads tensors' memory for the Python hook. PyTorch's own operators would show in profiles and start thread pools.
 *
 * A tensor comes as runs of `run_bytes`. The first is at `data`, and `rank` axes lead to the others. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_HOOK_VALUES_H
#define LOADERSCOPE_CAPTURE_PRELOAD_HOOK_VALUES_H

#include "core/capture/system.h"
#include "include/loaderscope/constants.h"

#include <stdbool.h>

struct axis {
    int64_t count;
    int64_t step_bytes;
};

/* Whether any number is NaN or, unless `only_nan`, infinite. `dtype` is a real floating type. */
EXPORTED bool ls_hook_has_non_finite(const char* data, size_t run_bytes, const struct axis* axes, size_t rank,
                                     enum ls_dtype dtype, bool only_nan);

#endif
