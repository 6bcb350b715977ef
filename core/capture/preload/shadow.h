/* One byte for each 16 of the address space, saying what starts there. It needs no lock, and fork gives the child a
 * correct copy. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_SHADOW_H
#define LOADERSCOPE_CAPTURE_PRELOAD_SHADOW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SHADOW_FAMILY = 7, /* An ls_family. */
    SHADOW_FREED = 8,
    SHADOW_RECORDED = 16, /* Its allocation is in the log. */
    SHADOW_STORAGE = 32,  /* It is the storage object of an alias. */
    SHADOW_WATCHED = 64,  /* It may be one of a sample's scratch blocks. */
    /* Alone, these say that a mapping starts here which has the size of one of Python's arenas. */
    SHADOW_ARENA = 128,
    SHADOW_OLD_ARENA = 128 | SHADOW_FREED,

    SHADOW_GRAIN_BYTES = 16,
    SHADOW_REGION_BITS = 26,
    SHADOW_REGION_BYTES = (1 << SHADOW_REGION_BITS) / SHADOW_GRAIN_BYTES,
    SHADOW_REGIONS = 1 << (48 - SHADOW_REGION_BITS)
};

enum { ARENA_BYTES = 1 << 20, OLD_ARENA_BYTES = 256 << 10 /* Before Python 3.10. */ };

static inline bool is_live(unsigned state) {
    return (state & SHADOW_FAMILY) != 0 && !(state & SHADOW_FREED);
}

extern uint8_t* shadow_regions[SHADOW_REGIONS];
uint8_t* map_shadow_region(size_t region);
/* Those that have been mapped. */
void visit_shadow_regions(void (*visit)(size_t region));

/* Null if there is no memory for it. */
static inline uint8_t* shadow_of(const void* memory) {
    const size_t region = ((uintptr_t)memory >> SHADOW_REGION_BITS) % SHADOW_REGIONS;
    uint8_t* bytes = __atomic_load_n(&shadow_regions[region], __ATOMIC_ACQUIRE);
    if (__builtin_expect(!bytes, 0)) bytes = map_shadow_region(region);
    return bytes ? bytes + (uintptr_t)memory % (1 << SHADOW_REGION_BITS) / SHADOW_GRAIN_BYTES : NULL;
}

#endif
