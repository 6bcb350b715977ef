#include "core/capture/preload/gpu/survivors.h"

#include "core/capture/log.h"
#include "core/capture/preload/gpu/devices.h"

enum { FIRST_SLOTS = 1 << 10 };

struct survivor {
    uint64_t address; /* 0 in an empty slot. */
    uint64_t bytes;
};

/* The live blocks of one period, in a hash table with linear probing. It starts small, to stay in the processor's
 * cache.
 */
struct period {
    size_t count;
    size_t slot_count; /* 0 or a power of two. */
    struct survivor* slots;
};

static bool has_periods;
static struct period current;
static struct period previous;

static size_t wrapped(const struct period* period, uint64_t slot) {
    return slot & (period->slot_count - 1);
}

static size_t home_of(const struct period* period, uint64_t address) {
    return wrapped(period, mix_hash(0, address));
}

/* The block's slot, or else the empty one where it would go. */
static size_t survivor_slot(const struct period* period, uint64_t address) {
    size_t slot = home_of(period, address);
    while (period->slots[slot].address != 0 && period->slots[slot].address != address) slot = wrapped(period, slot + 1);
    return slot;
}

void prefetch_survivor(uintptr_t address) {
    /* A prefetch from a table that another thread is replacing does no harm. */
    const struct period glimpse = {.slot_count = __atomic_load_n(&current.slot_count, __ATOMIC_RELAXED),
                                   .slots = __atomic_load_n(&current.slots, __ATOMIC_RELAXED)};
    if (glimpse.slots) __builtin_prefetch(&glimpse.slots[home_of(&glimpse, address)]);
}

static void add_to(struct period* period, struct survivor block) {
    struct survivor* slot = &period->slots[survivor_slot(period, block.address)];
    period->count += slot->address == 0;
    *slot = block;
}

static void replace_period(struct period* period, struct period next) {
    unmap_pages(period->slots, period->slot_count * sizeof *period->slots);
    *period = next;
}

static bool grow_period(struct period* period) {
    struct period larger = {.slot_count = period->slot_count > 0 ? 2 * period->slot_count : FIRST_SLOTS};
    larger.slots = map_zeros(larger.slot_count * sizeof *larger.slots);
    if (!larger.slots) return false;
    for (size_t slot = 0; slot < period->slot_count; ++slot) {
        if (period->slots[slot].address != 0) add_to(&larger, period->slots[slot]);
    }
    replace_period(period, larger);
    return true;
}

void add_possible_survivor(uintptr_t address, size_t bytes) {
    if (has_periods && (2 * current.count < current.slot_count || grow_period(&current)))
        add_to(&current, (struct survivor){address, bytes});
}

static bool remove_from(struct period* period, uint64_t address) {
    if (period->count == 0) return false;
    size_t hole = survivor_slot(period, address);
    if (period->slots[hole].address == 0) return false;
    /* Later blocks move up, so that none is cut off from its home. */
    for (size_t slot = wrapped(period, hole + 1); period->slots[slot].address != 0; slot = wrapped(period, slot + 1)) {
        if (wrapped(period, slot - home_of(period, period->slots[slot].address)) < wrapped(period, slot - hole))
            continue;
        period->slots[hole] = period->slots[slot];
        hole = slot;
    }
    period->slots[hole].address = 0;
    --period->count;
    return true;
}

void remove_possible_survivor(uintptr_t address) {
    if (!remove_from(&current, address)) remove_from(&previous, address);
}

/* Begins a new period, and gives the survivors of the one before last. Returns their number. */
EXPORTED size_t ls_hook_next_gpu_period(struct survivor* survivors, size_t room) {
    const int callers_errno = enter_log();
    if (callers_errno < 0) return 0;
    size_t count = 0;
    for (size_t slot = 0; slot < previous.slot_count && count < room; ++slot) {
        if (previous.slots[slot].address != 0) survivors[count++] = previous.slots[slot];
    }
    replace_period(&previous, current);
    current = (struct period){0};
    has_periods = true;
    leave_log(callers_errno);
    return count;
}

EXPORTED bool ls_hook_uses_gpu(void) {
    return is_any_device_announced();
}
