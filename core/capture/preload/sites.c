#include "core/capture/preload/sites.h"

#include "core/capture/log.h"
#include "core/capture/python_frames.h"
#include "core/capture/stack_slots.h"
#include "core/capture/system.h"
#include "core/capture/unwind.h"

enum { EARLY_SAMPLES = 512, EARLY_SHOWN_INTERVAL = 64, SHOWN_INTERVAL = 256, SITES = 1024, PROBES = 8 };

/* Under the log's lock. Sites lie side by side in the order of first use, and a small table leads to them, because each
 * sample drives them out of the caches, and each further page that they touched would cost a walk of the page tables.
 */
static struct site sites[SITES + 1]; /* The first stays unused. */
static uint16_t site_numbers[SITES];
static uint16_t sites_used;
/* Samples come to their sites in the same order, so the next one can be fetched while its key is worked out. */
static struct site* last_found = sites;
static struct site* expected_site = sites;

static _Thread_local struct {
    bool is_in_sample;
    unsigned samples;
    struct python_calls outer_calls;
} reading;

void enter_sample(void) {
    reading.is_in_sample = true;
    ++reading.samples;
    reading.outer_calls = calls_of_python_caller();
}

void leave_sample(void) {
    reading.is_in_sample = false;
    reading.outer_calls = (struct python_calls){0};
}

bool is_in_sample(void) {
    return reading.is_in_sample;
}

bool is_sample_shown(void) {
    return reading.samples % (reading.samples < EARLY_SAMPLES ? EARLY_SHOWN_INTERVAL : SHOWN_INTERVAL) == 0;
}

/* Never 0, which is an unused site's. */
static uint32_t key_of(uint64_t hash) {
    return (uint32_t)hash | 1;
}

struct call_place place_at(const void* frame) {
    const char* next = (const char*)__atomic_load_n(&expected_site, __ATOMIC_RELAXED);
    __builtin_prefetch(next);
    __builtin_prefetch(next + 64); /* Its second cache line. */
    return (struct call_place){frame, key_of(mix_hash(hash_python_calls(reading.outer_calls), (uintptr_t)frame))};
}

struct call_place releasing_for(const struct site* allocator, struct call_place place) {
    return (struct call_place){place.frame, key_of(mix_hash(place.key, (uintptr_t)allocator))};
}

static struct call_chain call_chain_from(struct call_place place, const struct stack* callers) {
    uintptr_t slots[MAX_NATIVE_FRAMES];
    const size_t count = find_return_slots(slots, COUNT_OF(slots));
    struct call_chain call_chain = {0};
    for (; call_chain.count < count; ++call_chain.count) {
        const uintptr_t words = (slots[call_chain.count] - (uintptr_t)place.frame) / sizeof(uintptr_t);
        if (words > UINT16_MAX) break;
        call_chain.calls[call_chain.count].words = (uint16_t)words;
        call_chain.calls[call_chain.count].mark = (uint16_t)place.frame[words];
    }
    call_chain.is_whole = call_chain.count == callers->native_count;
    return call_chain;
}

/* It stops at the first that differs: only the calls before a frame show that the stack reaches so far. */
static bool has_call_chain(struct call_place place, const struct call_chain* call_chain) {
    for (size_t call = 0; call < call_chain->count; ++call) {
        if ((uint16_t)place.frame[call_chain->calls[call].words] != call_chain->calls[call].mark) return false;
    }
    return true;
}

static bool is_current(struct site_stack stack) {
    return stack.generation == stack_slot_generation();
}

uint32_t slot_of(struct site_stack stack) {
    return is_current(stack) ? stack.slot : 0;
}

static uint16_t* number_probed(struct call_place place, size_t turn) {
    return &site_numbers[(place.key / 2 + turn) % SITES];
}

static struct site* probe(struct call_place place, size_t turn) {
    return &sites[*number_probed(place, turn)];
}

static bool is_site_of(struct call_place place, const struct site* site) {
    return site->key == place.key && is_current(site->stack) && has_call_chain(place, &site->call_chain);
}

struct site* find_site(struct call_place place) {
    struct site* site = expected_site;
    for (size_t turn = 0; !is_site_of(place, site); ++turn) {
        if (turn == PROBES) return NULL;
        site = probe(place, turn);
    }
    if (site != expected_site) last_found->next = (uint16_t)(site - sites);
    last_found = site;
    __atomic_store_n(&expected_site, &sites[site->next], __ATOMIC_RELAXED);
    return site;
}

static unsigned worth_of(const struct site* site) {
    return is_current(site->stack) ? site->stack_streak : 0;
}

static struct site* room_for(struct call_place place) {
    struct site* least = probe(place, 0);
    for (size_t turn = 0; turn < PROBES; ++turn) {
        if (*number_probed(place, turn) == 0) return &sites[*number_probed(place, turn) = ++sites_used];
        if (worth_of(probe(place, turn)) < worth_of(least)) least = probe(place, turn);
    }
    return least;
}

typedef const struct stack* stack_capture(struct stack* stack);

static __attribute__((noinline)) int walk_and_enter_log(struct call_place place, stack_capture* capture,
                                                        struct site** learnt) {
    struct stack callers;
    capture(&callers);
    const struct call_chain call_chain = call_chain_from(place, &callers);
    const int callers_errno = enter_log();
    if (callers_errno < 0) return callers_errno;
    const uint32_t slot = slot_of_stack(&callers);
    struct site* site = find_site(place);
    if (!site || site->stack.slot != slot) {
        site = site ? site : room_for(place);
        *site = (struct site){.key = place.key, .stack = {slot, stack_slot_generation()}, .call_chain = call_chain};
    }
    site->stack_streak += slot != 0 && call_chain.is_whole && site->stack_streak < TRUSTED_STREAK;
    *learnt = site;
    return callers_errno;
}

static int enter_log_with(struct call_place place, stack_capture* capture, struct site** site) {
    if (is_in_sample() && !is_sample_shown()) {
        const int callers_errno = enter_log();
        if (callers_errno < 0) return callers_errno;
        *site = find_site(place);
        if (*site && (*site)->stack_streak == TRUSTED_STREAK) return callers_errno;
        /* Unwinding may wait for the dynamic loader's lock, whose holder may be waiting for ours. */
        leave_log(callers_errno);
    }
    return walk_and_enter_log(place, capture, site);
}

int enter_log_at(struct call_place place, struct site** site) {
    return enter_log_with(place, capture_brief_stack, site);
}

/* What happens outside samples would only crowd their sites out. */
static __attribute__((noinline)) int enter_log_outside_sample(struct site_stack* stack) {
    struct stack callers;
    capture_stack(&callers);
    const int callers_errno = enter_log();
    if (callers_errno < 0) return callers_errno;
    stack->slot = slot_of_stack(&callers);
    stack->generation = stack_slot_generation();
    return callers_errno;
}

int enter_log_from_here(struct site_stack* stack) {
    if (!is_in_sample()) return enter_log_outside_sample(stack);
    struct site* site = NULL;
    const int callers_errno = enter_log_with(place_at(__builtin_frame_address(0)), capture_stack, &site);
    if (callers_errno >= 0) *stack = site->stack;
    return callers_errno;
}
