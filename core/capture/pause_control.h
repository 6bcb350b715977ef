/* The program's side of core/base/wire/pause_control.h. Each function does nothing unless the program is being
 * recorded. */
#ifndef LOADERSCOPE_CAPTURE_PAUSE_CONTROL_H
#define LOADERSCOPE_CAPTURE_PAUSE_CONTROL_H

#include "core/capture/log.h"

#define LOAD_SHARED(member) __atomic_load_n(&(member), __ATOMIC_SEQ_CST)
#define STORE_SHARED(member, value) __atomic_store_n(&(member), value, __ATOMIC_SEQ_CST)
#define COUNT_SHARED(member) __atomic_fetch_add(&(member), 1, __ATOMIC_SEQ_CST)

void pause_add_loader(ls_id loader, uint32_t rank);

/* For the thread that loads, so that a breakpoint on a sample is known by when its batch arrives. */
void pause_note_batch(ls_id loader, ls_id batch, uint64_t number);
void pause_note_sample(uint64_t sample);

/* Whether the thread is to be held. A negative number stands for the count of the loader's earlier batches. */
bool pause_arrive(ls_id loader, ls_id batch, int64_t number);
/* After an arrival that is held: whether it still is. */
bool pause_holds(void);
/* Sleeps for as long as that, and logs the pause. */
void pause_wait(void);

#endif
