#include "core/capture/preload/heap.h"

#include "core/capture/log_detail.h"
#include "core/capture/preload/aliases.h"
#include "core/capture/preload/gaps.h"
#include "core/capture/preload/glibc_chunks.h"
#include "core/capture/preload/next.h"
#include "core/capture/preload/scratch_blocks.h"
#include "core/capture/preload/shadow.h"
#include "core/capture/preload/unseen_blocks.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_UNKNOWN_RELEASES = 1000 };

static struct {
    void* (*malloc)(size_t);
    void* (*calloc)(size_t, size_t);
    void* (*realloc)(void*, size_t);
    void* (*memalign)(size_t, size_t);
    void (*free)(void*);
    size_t (*usable_size)(void*);
    bool is_plain;
} next;
static size_t smallest_bytes; /* 0 until the recorder has been asked. */

/* Serves dlsym, which may allocate while the allocator is being looked up. */
static _Alignas(16) char early_blocks[1 << 14];
static size_t early_bytes;

static void* allocate_early(size_t bytes) {
    if (bytes > sizeof early_blocks - early_bytes) return NULL;
    void* memory = early_blocks + early_bytes;
    early_bytes += (bytes + 15) & ~(size_t)15;
    return memory;
}

static bool is_early(const void* memory) {
    return (uintptr_t)memory - (uintptr_t)early_blocks < sizeof early_blocks;
}

/* The first allocation comes before there is a second thread, since making one allocates. */
static __attribute__((noinline)) bool find_allocator(void) {
    static bool is_looking;
    if (is_looking) return false;
    is_looking = true;
    next.calloc = NEXT(calloc);
    next.realloc = NEXT(realloc);
    next.memalign = NEXT(memalign);
    next.free = NEXT(free);
    next.usable_size = NEXT(malloc_usable_size);
    void* (*const found)(size_t) = NEXT(malloc);
    next.is_plain =
        (any_function)found == find_next("__libc_malloc") && strncmp(module_name_at((uintptr_t)found), "libc", 4) == 0;
    next.malloc = found;
    return true;
}

static inline bool has_allocator(void) {
    return __builtin_expect(next.malloc != NULL, 1) || find_allocator();
}

bool is_plain_heap(void) {
    return has_allocator() && next.is_plain;
}

const char* heap_module_name(void) {
    return has_allocator() ? module_name_at((uintptr_t)next.malloc) : "";
}

static bool starts_live_block(const void* memory) {
    const uint8_t* shadow = memory && (uintptr_t)memory % SHADOW_GRAIN_BYTES == 0 ? shadow_of(memory) : NULL;
    return shadow && is_live(*shadow);
}

bool is_heap_seen(void) {
    void* (*volatile const programs_malloc)(size_t) = malloc;
    void (*volatile const programs_free)(void*) = free;
    void* probe = programs_malloc(1);
    const bool seen = starts_live_block(probe);
    programs_free(probe);
    return seen;
}

static __attribute__((noinline)) bool log_block(const void* memory, size_t bytes, unsigned family) {
    if (own_work_depth > 0 || !ls_is_recording()) return false;
    const struct activity* activity = thread_activity();
    LOG_BLOCK_EVENT(heap_allocated, .address = (uintptr_t)memory, .bytes = bytes, .family = family, .is_shared = false,
                    .batch = activity->batch, .sample = if_known(activity->sample));
    return true;
}

/* Unlike own_work_depth it leaves releases logged, since Python's collector may free the program's blocks meanwhile. */
static _Thread_local int hidden_depth;

EXPORTED void ls_hook_hide_allocations(int change) {
    hidden_depth += change;
}

static __attribute__((noinline)) bool is_worth_logging(size_t bytes) {
    if (smallest_bytes == 0 && own_work_depth == 0 && environ)
        smallest_bytes = ls_is_recording() ? log_control->smallest_block_bytes : SIZE_MAX;
    return smallest_bytes > 0 && bytes >= smallest_bytes && hidden_depth == 0 && !skips_new_block();
}

void* note_block(void* memory, size_t bytes, enum ls_family family) {
    uint8_t* shadow = memory ? shadow_of(memory) : NULL;
    if (!shadow) return memory;
    if (bytes < smallest_bytes || !is_worth_logging(bytes))
        *shadow = (uint8_t)family;
    else if (!watch_block(memory, bytes, family))
        *shadow = (uint8_t)(family | (log_block(memory, bytes, family) ? SHADOW_RECORDED : 0));
    return memory;
}

static size_t usable_bytes_of(const void* memory) {
    /* Another allocator's answer may itself allocate. */
    return next.is_plain && starts_live_block(memory) ? next.usable_size((void*)memory) : 0;
}

size_t usable_bytes(const void* memory) {
    return next.usable_size((void*)memory);
}

size_t bytes_of_block_at(const void* memory) {
    /* The block may have been freed unseen, and its header be gone. */
    return is_heap_bypassed() && bytes_of_chunk_in_use(memory) == 0 ? 0 : usable_bytes_of(memory);
}

void record_block_at(const void* memory) {
    const size_t bytes = bytes_of_block_at(memory);
    uint8_t* shadow = bytes > 0 ? shadow_of(memory) : NULL;
    if (shadow && (*shadow & SHADOW_WATCHED)) reveal_scratch_blocks();
    if (shadow && !(*shadow & SHADOW_RECORDED) && log_block(memory, bytes, *shadow & SHADOW_FAMILY))
        *shadow |= SHADOW_RECORDED;
}

static enum ls_block_state verdict_on(unsigned state) {
    const bool recorded = state & SHADOW_RECORDED;
    if ((state & SHADOW_FAMILY) == LS_FAMILY_UNKNOWN) return LS_LOG_WAS_UNKNOWN;
    if (state & SHADOW_FREED) return recorded ? LS_LOG_WAS_FREED_RECORDED : LS_LOG_WAS_FREED_SMALL;
    return recorded ? LS_LOG_WAS_RECORDED : LS_LOG_WAS_SMALL;
}

/* A release that the shadow calls wrong, and the allocator's headers do not. It is a fault only if that aborts. */
static _Thread_local struct {
    const void* memory; /* Null unless the thread is in the allocator with one. */
    unsigned family;
    unsigned state;
} doubted;

void log_refused_release(const ucontext_t* context) {
    if (!doubted.memory) return;
    struct stack callers;
    LOG_EVENT_AT(capture_interrupted_stack(&callers, context), heap_freed, .address = (uintptr_t)doubted.memory,
                 .family = doubted.family, .allocated_with = doubted.state & SHADOW_FAMILY,
                 .prior_state = verdict_on(doubted.state));
    doubted.memory = NULL;
}

static void end_doubt(void) {
    doubted.memory = NULL;
    note_unseen_block();
}

static __attribute__((noinline, cold)) void free_doubted_block(void* memory) {
    next.free(memory);
    end_doubt();
}

static bool is_one_too_many_unknown(void) {
    static unsigned unknown_releases;
    if (__atomic_fetch_add(&unknown_releases, 1, __ATOMIC_RELAXED) < MAX_UNKNOWN_RELEASES) return false;
    LOG_GAP_ONCE(LS_EVIDENCE_FREE_FAMILIES,
                 "a process freed more than 1,000 addresses at which no block began, and the "
                 "later ones were not recorded; fix the first ones");
    return true;
}

/* Returns whether it is doubted. */
static __attribute__((noinline)) bool log_release(void* memory, unsigned family, const uint8_t* shadow) {
    const unsigned held_family = *shadow & SHADOW_FAMILY;
    if (!is_live(*shadow) && next.is_plain && is_unseen_block(memory)) {
        doubted = (__typeof__(doubted)){memory, family, *shadow};
        return true;
    }
    /* A library that binds to the C++ runtime's own operators shows only the malloc and free beneath them. */
    if (is_live(*shadow) && held_family != family && is_heap_bypassed() &&
        (held_family == LS_FAMILY_MALLOC || family == LS_FAMILY_MALLOC)) {
        note_unseen_block();
        family = held_family;
    }
    if ((*shadow & SHADOW_WATCHED) && release_watched_block(memory, family)) return false;
    const enum ls_block_state verdict = verdict_on(*shadow);
    if (*shadow & SHADOW_STORAGE) end_alias(memory);

    if (verdict != LS_LOG_WAS_RECORDED && !next.is_plain) return false;
    if (verdict == LS_LOG_WAS_SMALL && held_family == family) return false;
    if (verdict == LS_LOG_WAS_UNKNOWN && is_one_too_many_unknown()) return false;
    /* It may point into the middle of one. */
    if (verdict != LS_LOG_WAS_RECORDED) reveal_scratch_blocks();
    if (own_work_depth == 0 && ls_is_recording())
        LOG_BLOCK_EVENT(heap_freed, .address = (uintptr_t)memory, .family = family, .allocated_with = held_family,
                        .prior_state = verdict);
    return false;
}

/* Comes before the allocator's own call: that may abort, or hand the address to another thread. If it returns true,
 * end_doubt() must follow that call. */
static inline bool note_release(void* memory, unsigned family) {
    uint8_t* shadow = shadow_of(memory);
    if (!shadow) return false;
    const bool is_doubted = __builtin_expect(*shadow != family, 0) && log_release(memory, family, shadow);
    *shadow = (uint8_t)((*shadow & ~SHADOW_STORAGE) | SHADOW_FREED);
    return is_doubted;
}

/* Another allocator maps its own pages through this library, and hands out blocks closer than the shadow's grain. */
static __attribute__((noinline)) void* allocate_elsewhere(size_t bytes, size_t alignment) {
    if (bytes < SHADOW_GRAIN_BYTES) bytes = SHADOW_GRAIN_BYTES;
    ++own_work_depth;
    void* memory = alignment > 0 ? next.memalign(alignment, bytes) : next.malloc(bytes);
    --own_work_depth;
    return memory;
}

void* allocate_block(size_t bytes, size_t alignment, enum ls_family family) {
    if (!has_allocator()) return allocate_early(bytes);
    void* memory = !next.is_plain  ? allocate_elsewhere(bytes, alignment)
                   : alignment > 0 ? next.memalign(alignment, bytes)
                                   : next.malloc(bytes);
    return note_block(memory, bytes, family);
}

void release_block(void* memory, enum ls_family family) {
    if (!memory || is_early(memory) || !has_allocator()) return;
    /* The allocator is about to read the block's header. That wait for memory can overlap the shadow's. */
    __builtin_prefetch((const size_t*)memory - 1);
    if (has_aliases()) guard_aliases_into(memory, usable_bytes_of(memory));
    if (note_release(memory, family))
        free_doubted_block(memory);
    else
        next.free(memory);
}

EXPORTED void* malloc(size_t bytes) {
    return allocate_block(bytes, 0, LS_FAMILY_MALLOC);
}

EXPORTED void free(void* memory) {
    release_block(memory, LS_FAMILY_MALLOC);
}

EXPORTED void* calloc(size_t count, size_t each) {
    const size_t bytes = count * each;
    if (!has_allocator()) return allocate_early(bytes);
    const bool is_tiny = count < SHADOW_GRAIN_BYTES && each < SHADOW_GRAIN_BYTES && bytes < SHADOW_GRAIN_BYTES;
    ++own_work_depth;
    void* memory = is_tiny ? next.calloc(1, SHADOW_GRAIN_BYTES) : next.calloc(count, each);
    --own_work_depth;
    return note_block(memory, bytes, LS_FAMILY_MALLOC);
}

/* Aliases are guarded while their block still exists, so one that is about to outgrow its place is moved here. */
static void* move_block(void* memory, size_t old_bytes, size_t bytes) {
    void* moved = allocate_block(bytes, 0, LS_FAMILY_MALLOC);
    if (!moved) return NULL;
    memcpy(moved, memory, old_bytes < bytes ? old_bytes : bytes);
    release_block(memory, LS_FAMILY_MALLOC);
    return moved;
}

EXPORTED void* realloc(void* memory, size_t bytes) {
    if (!memory) return allocate_block(bytes, 0, LS_FAMILY_MALLOC);
    if (is_early(memory))
        return move_block(memory, (size_t)(early_blocks + sizeof early_blocks - (char*)memory), bytes);
    if (!has_allocator()) return NULL;
    const size_t old_bytes = usable_bytes_of(memory);
    if (has_aliases() && bytes > old_bytes && is_aliased(memory, old_bytes))
        return move_block(memory, old_bytes, bytes);
    if (has_aliases() && bytes == 0) guard_aliases_into(memory, old_bytes);

    const bool is_doubted = note_release(memory, LS_FAMILY_MALLOC);
    ++own_work_depth;
    void* resized = next.realloc(memory, bytes > 0 && bytes < SHADOW_GRAIN_BYTES ? SHADOW_GRAIN_BYTES : bytes);
    --own_work_depth;
    if (is_doubted) end_doubt();
    if (!resized && bytes > 0) note_block(memory, old_bytes, LS_FAMILY_MALLOC);
    return note_block(resized, bytes, LS_FAMILY_MALLOC);
}

EXPORTED void* reallocarray(void* memory, size_t count, size_t each) {
    size_t bytes = 0;
    if (!__builtin_mul_overflow(count, each, &bytes)) return realloc(memory, bytes);
    errno = ENOMEM;
    return NULL;
}

EXPORTED void* memalign(size_t alignment, size_t bytes) {
    return allocate_block(bytes, alignment, LS_FAMILY_MALLOC);
}

EXPORTED void* aligned_alloc(size_t alignment, size_t bytes) {
    return allocate_block(bytes, alignment, LS_FAMILY_MALLOC);
}

EXPORTED int posix_memalign(void** out, size_t alignment, size_t bytes) {
    if (alignment < sizeof(void*) || (alignment & (alignment - 1)) != 0) return EINVAL;
    void* memory = allocate_block(bytes, alignment, LS_FAMILY_MALLOC);
    if (!memory) return ENOMEM;
    *out = memory;
    return 0;
}

EXPORTED void* valloc(size_t bytes) {
    return allocate_block(bytes, (size_t)getpagesize(), LS_FAMILY_MALLOC);
}

EXPORTED void* pvalloc(size_t bytes) {
    return note_block(NEXT(pvalloc)(bytes), bytes, LS_FAMILY_MALLOC);
}
