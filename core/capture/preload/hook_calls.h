/* What the Python hook calls for each sample. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_HOOK_CALLS_H
#define LOADERSCOPE_CAPTURE_PRELOAD_HOOK_CALLS_H

#include <stdint.h>

/* Ends the thread's stage, and begins the next unless `name` is null. A negative sample is the whole batch. */
void ls_hook_pass_to_stage(const char* name, int64_t sample);
/* Interrupts that stage for a transform or, if `name` is null, goes back to it. */
void pass_to_transform(const char* name);
/* Ends the thread's stage, and gives the sample the batch's next slot. */
void ls_hook_end_sample(uint64_t sample, int64_t asked, int64_t content_hash, const char* key);

#endif
