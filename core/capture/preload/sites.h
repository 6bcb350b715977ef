/* The places from which a sample allocates, releases and opens, known again without walking the stack.
 *
 * One picture drives everything else out of the caches, so a walk for each of its blocks would cost as much as the rest
 * of this library. A site is told by the depth of the stack, every Python call, and every native call, whose return
 * address is looked for where it was before. Once walks have kept agreeing with that, they are left out, except in the
 * samples that are shown whole.
 */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_SITES_H
#define LOADERSCOPE_CAPTURE_PRELOAD_SITES_H

#include "core/capture/stack.h"

#include <stdbool.h>
#include <stdint.h>

enum { TRUSTED_STREAK = 32 };

struct call_place {
    const uintptr_t* frame; /* Of a function of this library that is still running. */
    uint32_t key;
};

/* Return addresses on the stack, innermost first. */
struct call_chain {
    uint8_t count;
    bool is_whole; /* Otherwise it does not prove the stack, which must then be walked. */
    struct {
        uint16_t words; /* Above the place's frame. */
        uint16_t mark;  /* Its low bits. */
    } calls[MAX_NATIVE_FRAMES];
};

struct site_stack {
    uint32_t slot;
    uint32_t generation; /* The slot holds while this does. */
};

/* Read and written under the log's lock. Its room may go to another site once that is released. */
struct site {
    uint32_t key;
    uint8_t stack_streak; /* Of walks that found that stack. */
    uint8_t brief_streak; /* Of blocks that died within their sample. */
    uint16_t next;        /* The number of the site that was last found after it. */
    struct site_stack stack;
    struct call_chain call_chain;
};

/* Call from the Python function that begins each sample, whose callers stay as they are until it ends. */
void enter_sample(void);
void leave_sample(void);
bool is_in_sample(void);
/* Some samples are logged whole, to show what a sample needs. */
bool is_sample_shown(void);

struct call_place place_at(const void* frame);
/* The same place, as one that releases that site's blocks. */
struct call_place releasing_for(const struct site* allocator, struct call_place place);

/* Like enter_log(), for a block: gives the place's site, whose stack is a brief one. */
int enter_log_at(struct call_place place, struct site** site);
/* Like enter_log(), and gives the caller's whole stack. */
int enter_log_from_here(struct site_stack* stack);
/* For the holder of the log's lock. Null if the place is new. */
struct site* find_site(struct call_place place);
/* For the holder of the log's lock. 0 if the stack is no longer known. */
uint32_t slot_of(struct site_stack stack);

#endif
