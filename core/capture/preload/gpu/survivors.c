#include "core/capture/preload/gpu/survivors.h"

#include "core/capture/log.h"
#include "core/capture/preload/gpu/devices.h"

enum { SLOTS = 1 << 15, MAX_BLOCKS = SLOTS / 2 };

struct survivor {
    uint64_t address; /* 0 in an empty slot. */
    uint64_t bytes;
};

/* The live blocks of one period, in a hash table with linear probing. Those that find it full are left out. */
struct period {
    size_t count;
    struct survivor slots[SLOTS];
};

static struct period* current;
static struct period* previous;

static size_t home_of(uint64_t address) {
    return mix_hash(0, address) % SLOTS;
}

/* The block's slot, or else the empty one where it would go. */
static size_t survivor_slot(const struct period* period, uint64_t address) {
    size_t slot = home_of(address);
    while (period->slots[slot].address != 0 && period->slots[slot].address != address) slot = (slot + 1) % SLOTS;
    return slot;
}

void prefetch_survivor(uintptr_t address) {
    /* A prefetch of a period that another thread has just unmapped does no harm. */
    const struct period* period = __atomic_load_n(&current, __ATOMIC_RELAXED);
    if (period) __builtin_prefetch(&period->slots[home_of(address)]);
}

void add_possible_survivor(uintptr_t address, size_t bytes) {
    if (!current || current->count == MAX_BLOCKS) return;
    current->slots[survivor_slot(current, address)] = (struct survivor){address, bytes};
    ++current->count;
}

static bool remove_from(struct period* period, uint64_t address) {
    if (!period || period->count == 0) return false;
    size_t hole = survivor_slot(period, address);
    if (period->slots[hole].address == 0) return false;
    /* Later blocks move up, so that none is cut off from its home. */
    for (size_t slot = (hole + 1) % SLOTS; period->slots[slot].address != 0; slot = (slot + 1) % SLOTS) {
        if ((slot - home_of(period->slots[slot].address)) % SLOTS < (slot - hole) % SLOTS) continue;
        period->slots[hole] = period->slots[slot];
        hole = slot;
    }
    period->slots[hole].address = 0;
    --period->count;
    return true;
}

void remove_possible_survivor(uintptr_t address) {
    if (!remove_from(current, address)) remove_from(previous, address);
}

/* Begins a new period, and gives the survivors of the one before last. Returns their number. */
EXPORTED size_t ls_hook_next_gpu_period(struct survivor* survivors, size_t room) {
    const int callers_errno = enter_log();
    if (callers_errno < 0) return 0;
    size_t count = 0;
    for (size_t slot = 0; previous && slot < SLOTS && count < room; ++slot) {
        if (previous->slots[slot].address != 0) survivors[count++] = previous->slots[slot];
    }
    unmap_pages(previous, sizeof *previous);
    previous = current;
    __atomic_store_n(&current, map_zeros(sizeof *current), __ATOMIC_RELAXED);
    leave_log(callers_errno);
    return count;
}

EXPORTED bool ls_hook_uses_gpu(void) {
    return is_any_device_announced();
}
