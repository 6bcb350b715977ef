/* Protected copies of freed memory, whose first use is logged. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_GUARDS_H
#define LOADERSCOPE_CAPTURE_PRELOAD_GUARDS_H

#include <stdbool.h>
#include <stddef.h>
#include <ucontext.h>

struct guard;

/* One thread at a time may call these two. */
/* Points `data_word` at a copy of what it points at, of which `available` bytes exist. Null if it cannot, which is
 * logged. */
struct guard* add_guard(void* storage, void** data_word, size_t bytes, size_t available);
void remove_guard(struct guard* guard);

extern size_t guard_places_taken;
static inline bool has_guards(void) {
    return __atomic_load_n(&guard_places_taken, __ATOMIC_RELAXED) > 0;
}

/* For a SIGSEGV handler. If the address is in a protected copy, logs the use and opens the copy. */
bool catch_guard_fault(const void* address, const ucontext_t* context);
/* Likewise before a system call, which would fail where an instruction faults. */
void open_guard_for_kernel(const void* address, size_t bytes, bool is_write);

#endif
