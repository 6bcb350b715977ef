/* Walks the calling thread's native stack. It takes no lock, so it is safe after fork and in signal handlers. */
#ifndef LOADERSCOPE_CAPTURE_UNWIND_H
#define LOADERSCOPE_CAPTURE_UNWIND_H

#include "core/capture/stack.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

/* For functions that read other functions' frames. */
#define READS_STACK __attribute__((no_sanitize("address", "thread")))

/* Gives return addresses, innermost first and without this library's own. It starts from `interrupted` unless that is
 * null, and may stop short of the first frame that interprets Python. */
size_t unwind(const ucontext_t* interrupted, bool stops_at_python, uintptr_t* addresses, size_t room);
/* Gives where on the stack those addresses are kept, up to the first frame that interprets Python. Only on x86-64. */
size_t find_return_slots(uintptr_t* slots, size_t room);

/* A word of the stack that a walk went by. */
union clue {
    struct {
        uint64_t place : 16;   /* In words above the frame where the walk began. */
        uint64_t is_shown : 1; /* It is one of the addresses that the walk gave. */
        uint64_t value : 47;
    };
    uint64_t word;
};

enum { MAX_CLUES = 2 * MAX_NATIVE_FRAMES + 32 };

/* All that decided a walk, in the order in which it was read. Another walk from that frame which finds the same words
 * gives the same addresses, as long as `unwind_generation` has not changed. */
struct clues {
    const uintptr_t* frame; /* The frame address of a function of this library that is still running. */
    uint64_t* words;        /* With room for MAX_CLUES. */
    size_t count;
    bool are_incomplete;
};
/* Like unwind(), from `clues->frame` and with room for MAX_NATIVE_FRAMES. */
size_t unwind_with_clues(struct clues* clues, bool stops_at_python, uintptr_t* addresses);

extern uint64_t unwind_generation;
/* Call when code is unloaded. It begins a new generation. */
void forget_unwind_rules(void);

#endif
