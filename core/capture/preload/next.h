/* Finds the functions that this library stands in front of. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_NEXT_H
#define LOADERSCOPE_CAPTURE_PRELOAD_NEXT_H

#include "core/capture/system.h"

typedef void (*any_function)(void);

/* dlsym, with no effect on errno or dlerror. */
any_function look_up(void* scope, const char* name);
/* Null if no later library of the global scope has it. */
any_function find_next(const char* name);
/* Also looks among what the code at `caller` was loaded with, as Python keeps its extensions' libraries to themselves.
 * Aborts if there is none, as the dynamic loader would have. */
any_function find_next_for(const char* name, const void* caller);

#define LOOKED_UP_ONCE(name, search)                                                                                   \
    (__extension__({                                                                                                   \
        static any_function found;                                                                                     \
        any_function known = __atomic_load_n(&found, __ATOMIC_RELAXED);                                                \
        if (!known) __atomic_store_n(&found, known = (search), __ATOMIC_RELAXED);                                      \
        (__typeof__(&(name)))known;                                                                                    \
    }))

/* The C library's function of that name. */
#define NEXT(name) LOOKED_UP_ONCE(name, find_next(#name))
/* Inside the function `name`, the one that its caller meant. */
#define NEXT_FOR_CALLER(name) LOOKED_UP_ONCE(name, find_next_for(__func__, __builtin_return_address(0)))

/* Defines next_NAME(), for a function that signal handlers and children of vfork call, where dlsym is not safe. */
#define LOOK_UP_EARLY(name)                                                                                            \
    static __typeof__(&(name)) next_##name(void) {                                                                     \
        return NEXT(name);                                                                                             \
    }                                                                                                                  \
    __attribute__((constructor)) static void look_up_##name(void) {                                                    \
        next_##name();                                                                                                 \
    }

/* For a function that an older C library lacks, which a program can only have come to by asking whether it is there. */
int fail_as_missing(void);

/* The name of the file that holds the address, without its folder; empty if none does. */
const char* module_name_at(uintptr_t address);

#endif
