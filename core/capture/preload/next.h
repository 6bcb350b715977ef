/* Finds the functions that this library stands in front of. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_NEXT_H
#define LOADERSCOPE_CAPTURE_PRELOAD_NEXT_H

#include "core/capture/system.h"

typedef void (*any_function)(void);

/* Null if no later library of the global scope has it. */
any_function find_next(const char* name);
/* Also looks among what the code at `caller` was loaded with, as Python keeps its extensions' libraries to themselves.
 * Aborts if there is none, as the dynamic loader would have. */
any_function find_next_for(const char* name, const void* caller);

/* The C library's function of that name, looked up on first use. */
#define NEXT(name)                                                                                                     \
    (__extension__({                                                                                                   \
        static any_function found;                                                                                     \
        any_function known = __atomic_load_n(&found, __ATOMIC_RELAXED);                                                \
        if (!known) __atomic_store_n(&found, known = find_next(#name), __ATOMIC_RELAXED);                              \
        (__typeof__(&(name)))known;                                                                                    \
    }))

/* The name of the file that holds the address, without its folder; empty if none does. */
const char* module_name_at(uintptr_t address);

#endif
