/* Keeps the calling thread's entry in the control file up to date, so that the recorder can look at its stack from
 * outside. See ls_log_thread. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_THREAD_TABLE_H
#define LOADERSCOPE_CAPTURE_PRELOAD_THREAD_TABLE_H

#include <stdint.h>

/* For a thread that takes batches. It does nothing after the first time. */
void list_thread(void);
/* With a batch of 0, the thread has stopped loading. */
void list_batch(uint64_t batch, uint64_t loader, uint64_t number, int64_t worker);
void list_stage(const char* stage, int64_t sample);

#endif
