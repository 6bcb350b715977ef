/* The program's side of core/wire/gate.h. Each function does nothing unless the program is being recorded. */
#ifndef LOADERSCOPE_CAPTURE_GATE_H
#define LOADERSCOPE_CAPTURE_GATE_H

#include "core/capture/log.h"

#define LOAD_SHARED(member) __atomic_load_n(&(member), __ATOMIC_SEQ_CST)
#define STORE_SHARED(member, value) __atomic_store_n(&(member), value, __ATOMIC_SEQ_CST)
#define COUNT_SHARED(member) __atomic_fetch_add(&(member), 1, __ATOMIC_SEQ_CST)

void gate_add_loader(ls_id loader, uint32_t rank);

/* For the thread that loads, so that a breakpoint on a sample is known by when its batch arrives. */
void gate_note_batch(ls_id loader, ls_id batch, uint64_t number);
void gate_note_sample(uint64_t sample);

/* Whether the thread is to be held. A negative number stands for the count of the loader's earlier batches. */
bool gate_arrive(ls_id loader, ls_id batch, int64_t number);
/* After an arrival that is held: whether it still is. */
bool gate_holds(void);
/* Sleeps for as long as that, and logs the pause. */
void gate_wait(void);

#endif
