#include "core/capture/preload/scratch_blocks.h"

#include "core/capture/log.h"
#include "core/capture/preload/fresh_values.h"
#include "core/capture/preload/shadow.h"
#include "core/capture/preload/sites.h"

#include <pthread.h>

enum { MAX_SCRATCH_BYTES = 1 << 20, MAX_WATCHED = 64 };

/* It stays after its release until its room is needed, for the case of a second one. */
struct watched {
    const void* memory;
    size_t bytes;
    struct site* site;
    struct site_stack allocated_at;
    struct site_stack released_at;
    ls_id batch;
    int64_t sample;
    const struct activity* thread;
    uint64_t serial;
};

/* All under the log's lock. */
static struct watched watched[MAX_WATCHED];
static uint64_t live; /* A bit for each of `watched`. */
static uint64_t last_serial;

static void forget_watched_blocks(void) {
    live = 0;
}

__attribute__((constructor)) static void leave_watched_blocks_to_parent(void) {
    pthread_atfork(NULL, NULL, forget_watched_blocks);
}

static void log_allocation(const struct watched* block) {
    uint8_t* shadow = shadow_of(block->memory);
    if (*shadow & SHADOW_RECORDED) return;
    APPEND_EVENT(slot_of(block->allocated_at), heap_allocated, .address = (uintptr_t)block->memory,
                 .bytes = block->bytes, .family = *shadow & SHADOW_FAMILY, .is_shared = false, .batch = block->batch,
                 .sample = if_known(block->sample));
    *shadow |= SHADOW_RECORDED;
}

static void log_sound_release(const void* memory, unsigned family, struct site_stack stack) {
    APPEND_EVENT(slot_of(stack), heap_freed, .address = (uintptr_t)memory, .family = family, .allocated_with = family,
                 .prior_state = LS_LOG_WAS_RECORDED);
}

/* A block that the recorder's own work releases stays among the live ones. */
static bool is_really_live(const struct watched* block) {
    return (*shadow_of(block->memory) & (SHADOW_WATCHED | SHADOW_FREED)) == SHADOW_WATCHED;
}

static struct watched* first_of(uint64_t bits) {
    return &watched[__builtin_ctzll(bits)];
}

static uint64_t bit_of(const struct watched* block) {
    return UINT64_C(1) << (block - watched);
}

static struct watched* newest_at(const void* memory, uint64_t among) {
    struct watched* newest = NULL;
    for (; among != 0; among &= among - 1) {
        struct watched* block = first_of(among);
        if (block->memory == memory && (!newest || block->serial > newest->serial)) newest = block;
    }
    return newest;
}

/* Takes the places in turn, so that released blocks stay for as long as they can. Null if all are live. */
static struct watched* add_watched(const void* memory, size_t bytes, unsigned family, struct site* site) {
    if (live == UINT64_MAX) return NULL;
    while (live & bit_of(&watched[++last_serial % MAX_WATCHED])) {
    }
    struct watched* block = &watched[last_serial % MAX_WATCHED];
    const struct activity* activity = thread_activity();
    *block = (struct watched){memory,           bytes,    site,       site->stack, {0}, activity->batch,
                              activity->sample, activity, last_serial};
    live |= bit_of(block);
    *shadow_of(memory) = (uint8_t)(family | SHADOW_WATCHED);
    return block;
}

/* Inlined, it would give every small allocation a frame. */
__attribute__((noinline)) bool watch_block(const void* memory, size_t bytes, unsigned family) {
    if (!is_in_sample() || bytes > MAX_SCRATCH_BYTES || own_work_depth > 0 ||
        __atomic_load_n(&live, __ATOMIC_RELAXED) == UINT64_MAX)
        return false;
    struct site* site = NULL;
    const int callers_errno = enter_log_at(place_at(__builtin_frame_address(0)), &site);
    if (callers_errno < 0) return false;
    const struct watched* block = add_watched(memory, bytes, family, site);
    const bool is_trusted = site->brief_streak == TRUSTED_STREAK;
    if (block && (!is_trusted || is_sample_shown())) log_allocation(block);
    site->brief_streak += !is_trusted;
    leave_log(callers_errno);
    return block != NULL;
}

static void log_release_at(struct call_place place, const void* memory, unsigned family) {
    struct site* site = NULL;
    const int callers_errno = enter_log_at(place, &site);
    if (callers_errno < 0) return;
    log_sound_release(memory, family, site->stack);
    leave_log(callers_errno);
}

bool release_watched_block(const void* memory, unsigned family) {
    struct call_place place = place_at(__builtin_frame_address(0));
    const int callers_errno = enter_log();
    if (callers_errno < 0) return false;
    const unsigned state = *shadow_of(memory);
    struct watched* block = newest_at(memory, state & SHADOW_FREED ? ~live : live);
    const bool is_sound = block && (state & ~(unsigned)SHADOW_RECORDED) == (family | SHADOW_WATCHED);
    if (is_sound) place = releasing_for(block->site, place);
    const struct site* usual_site = is_sound && !(state & SHADOW_RECORDED) ? find_site(place) : NULL;
    if (usual_site && usual_site->call_chain.is_whole) block->released_at = usual_site->stack;
    if (block) live &= ~bit_of(block);
    if (block && !usual_site && !(state & SHADOW_RECORDED)) {
        log_allocation(block);
        if (state & SHADOW_FREED) log_sound_release(memory, state & SHADOW_FAMILY, block->released_at);
    }
    leave_log(callers_errno);
    if (is_sound && !usual_site) log_release_at(place, memory, family);
    return is_sound;
}

void reveal_scratch_blocks(void) {
    const int callers_errno = __atomic_load_n(&live, __ATOMIC_RELAXED) != 0 ? enter_log() : -1;
    if (callers_errno < 0) return;
    for (uint64_t rest = live; rest != 0; rest &= rest - 1) {
        if (is_really_live(first_of(rest))) log_allocation(first_of(rest));
    }
    leave_log(callers_errno);
}

static void log_survivors(void) {
    const int callers_errno = enter_log();
    if (callers_errno < 0) return;
    for (uint64_t rest = live; rest != 0; rest &= rest - 1) {
        struct watched* block = first_of(rest);
        if (block->thread != thread_activity()) continue;
        live &= ~bit_of(block);
        block->site->brief_streak = 0;
        if (!is_really_live(block)) continue;
        search_fresh_block(block->memory, block->bytes);
        log_allocation(block);
        *shadow_of(block->memory) &= (uint8_t)~SHADOW_WATCHED;
    }
    leave_log(callers_errno);
}

void pass_to_sample(bool has_next) {
    if (is_in_sample() && __atomic_load_n(&live, __ATOMIC_RELAXED) != 0) log_survivors();
    if (has_next && ls_is_recording() && log_control->smallest_block_bytes > 1)
        enter_sample();
    else
        leave_sample();
}
