#include "core/capture/preload/scratch_blocks.h"

#include "core/capture/log.h"
#include "core/capture/preload/shadow.h"
#include "core/capture/python_frames.h"
#include "core/capture/stack_slots.h"
#include "core/capture/system.h"
#include "core/capture/unwind.h"

#include <pthread.h>

enum {
    TRUSTED_STREAK = 32,
    /* One sample in this many is logged whole, to show what a sample needs. */
    SHOWN_SAMPLE_INTERVAL = 64,
    MAX_SCRATCH_BYTES = 1 << 20,
    SITE_SETS = 512,
    SITE_WAYS = 4,
    MAX_WATCHED = 64,
    /* Pillow allocates for both passes of a resize through the same four calls. */
    ALLOCATOR_CALLS = 6,
    RELEASER_CALLS = 2
};

/* What is known of a place that allocates, or of one that releases another's blocks. */
struct site {
    uint64_t key;
    uint32_t stack; /* A slot, which holds while `slot_era` does. */
    uint32_t slot_era : 24;
    uint32_t streak : 8; /* Of calls with that stack, whose blocks died within their sample. */
};

/* It stays after its release until its room is needed, for the case of a second one. */
struct watched {
    const void* memory;
    size_t bytes;
    struct site allocator; /* Both as they were. */
    struct site releaser;
    ls_id batch;
    int64_t sample;
    const void* thread;
    uint64_t serial;
};

/* All under the log's lock. */
static _Alignas(64) struct site sites[SITE_SETS][SITE_WAYS];
static struct watched watched[MAX_WATCHED];
static uint64_t live; /* A bit for each of `watched`. */
static uint64_t last_serial;

static _Thread_local struct {
    bool is_in_sample;
    unsigned samples;
} reading;

static void forget_watched_blocks(void) {
    live = 0;
}

__attribute__((constructor)) static void leave_watched_blocks_to_parent(void) {
    pthread_atfork(NULL, NULL, forget_watched_blocks);
}

/* Stands for the thread's stack at a fraction of its cost: its depth, its last calls, and every Python call. */
static uint64_t place_of_call(size_t calls) {
    uintptr_t callers[ALLOCATOR_CALLS] = {0};
    unwind(NULL, true, callers, calls);
    uint64_t place = mix_hash(hash_python_calls(), (uintptr_t)callers);
    for (size_t index = 0; index < calls; ++index) place = mix_hash(place, callers[index]);
    return place;
}

static uint32_t present_era(void) {
    return stack_slot_era() % (1 << 24);
}

static struct site* site_at(uint64_t key) {
    struct site* ways = sites[key % SITE_SETS];
    struct site* site = ways;
    for (struct site* way = ways + 1; way < ways + SITE_WAYS && site->key != key; ++way) {
        if (way->key == key || way->key == 0 || (site->key != 0 && way->streak < site->streak)) site = way;
    }
    if (site->key != key || site->slot_era != present_era()) *site = (struct site){key, 0, present_era(), 0};
    return site;
}

static struct site learn_site(uint64_t key, const struct stack* callers) {
    const uint32_t stack = slot_of_stack(callers);
    struct site* site = site_at(key);
    if (site->stack != stack) site->streak = 0;
    if (site->streak < TRUSTED_STREAK) ++site->streak;
    site->stack = stack;
    return *site;
}

static uint32_t stack_of(struct site site) {
    return site.slot_era == present_era() ? site.stack : 0;
}

static void log_allocation(const struct watched* block) {
    uint8_t* shadow = shadow_of(block->memory);
    if (*shadow & SHADOW_RECORDED) return;
    APPEND_NUMBERS(stack_of(block->allocator), LS_LOG_ALLOCATED, (uintptr_t)block->memory, block->bytes,
                   *shadow & SHADOW_FAMILY, false, block->batch, (uint64_t)block->sample + 1);
    *shadow |= SHADOW_RECORDED;
}

static void log_sound_release(const void* memory, unsigned family, struct site releaser) {
    APPEND_NUMBERS(stack_of(releaser), LS_LOG_FREED, (uintptr_t)memory, family, family, LS_LOG_WAS_RECORDED);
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
static struct watched* add_watched(const void* memory, size_t bytes, unsigned family, struct site allocator) {
    if (live == UINT64_MAX) return NULL;
    while (live & bit_of(&watched[++last_serial % MAX_WATCHED])) {
    }
    struct watched* block = &watched[last_serial % MAX_WATCHED];
    const struct activity* activity = thread_activity();
    *block = (struct watched){memory, bytes, allocator, {0}, activity->batch, activity->sample, &reading, last_serial};
    live |= bit_of(block);
    *shadow_of(memory) = (uint8_t)(family | SHADOW_WATCHED);
    return block;
}

static bool watch_on_trust(const void* memory, size_t bytes, unsigned family, uint64_t place) {
    const int callers_errno = enter_log();
    if (callers_errno < 0) return false;
    const struct site site = *site_at(place);
    const bool is_watched = site.streak >= TRUSTED_STREAK && add_watched(memory, bytes, family, site);
    leave_log(callers_errno);
    return is_watched;
}

static __attribute__((noinline)) bool watch_and_log(const void* memory, size_t bytes, unsigned family, uint64_t place) {
    struct stack callers;
    capture_stack(&callers);
    const int callers_errno = enter_log();
    if (callers_errno < 0) return false;
    const struct watched* block = add_watched(memory, bytes, family, learn_site(place, &callers));
    if (block) log_allocation(block);
    leave_log(callers_errno);
    return block != NULL;
}

bool watch_block(const void* memory, size_t bytes, unsigned family) {
    if (!reading.is_in_sample || bytes > MAX_SCRATCH_BYTES || own_work_depth > 0 ||
        __atomic_load_n(&live, __ATOMIC_RELAXED) == UINT64_MAX)
        return false;
    const uint64_t place = place_of_call(ALLOCATOR_CALLS);
    return (reading.samples % SHOWN_SAMPLE_INTERVAL != 0 && watch_on_trust(memory, bytes, family, place)) ||
           watch_and_log(memory, bytes, family, place);
}

static __attribute__((noinline)) void learn_and_log_release(const void* memory, unsigned family, uint64_t key) {
    struct stack callers;
    capture_stack(&callers);
    const int callers_errno = enter_log();
    if (callers_errno < 0) return;
    log_sound_release(memory, family, learn_site(key, &callers));
    leave_log(callers_errno);
}

bool release_watched_block(const void* memory, unsigned family) {
    const uint64_t place = place_of_call(RELEASER_CALLS);
    const int callers_errno = enter_log();
    if (callers_errno < 0) return false;
    const unsigned state = *shadow_of(memory);
    struct watched* block = newest_at(memory, state & SHADOW_FREED ? ~live : live);
    const bool is_sound = block && (state & ~(unsigned)SHADOW_RECORDED) == (family | SHADOW_WATCHED);
    const uint64_t key = block ? mix_hash(block->allocator.key, place) : 0;
    if (is_sound) block->releaser = *site_at(key);
    const bool is_usual = is_sound && !(state & SHADOW_RECORDED) && block->releaser.streak > 0;
    if (block) live &= ~bit_of(block);
    if (block && !is_usual && !(state & SHADOW_RECORDED)) {
        log_allocation(block);
        if (state & SHADOW_FREED) log_sound_release(memory, state & SHADOW_FAMILY, block->releaser);
    }
    leave_log(callers_errno);
    if (is_sound && !is_usual) learn_and_log_release(memory, family, key);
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
        if (block->thread != &reading) continue;
        live &= ~bit_of(block);
        site_at(block->allocator.key)->streak = 0;
        if (!is_really_live(block)) continue;
        log_allocation(block);
        *shadow_of(block->memory) &= (uint8_t)~SHADOW_WATCHED;
    }
    leave_log(callers_errno);
}

void pass_to_sample(bool has_next) {
    if (reading.is_in_sample && __atomic_load_n(&live, __ATOMIC_RELAXED) != 0) log_survivors();
    reading.is_in_sample = has_next && ls_is_recording() && log_control->smallest_block_bytes > 1;
    reading.samples += has_next;
}
