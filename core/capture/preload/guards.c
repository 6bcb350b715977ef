#include "core/capture/preload/guards.h"

#include "core/capture/preload/gaps.h"
#include "core/capture/preload/signals.h"
#include "core/capture/system.h"

#include <string.h>

/* Each is a mapping, of which a process may have some 65,000, and takes memory that the program meant to give up. */
enum { MAX_GUARDS = 4096, MAX_GUARDED_BYTES = 512 << 20 };

/* Read without a lock, as by the signal handler. */
static struct guard {
    char* start; /* Null while it is unused. */
    size_t bytes;
    size_t data_offset;
    void* storage;
    bool was_used;
} guards[MAX_GUARDS];
size_t guard_places_taken; /* All from this one on are unused. */
static size_t guarded_bytes;

struct guard* add_guard(void* storage, void** data_word, size_t bytes, size_t available) {
    if (!can_catch_faults()) {
        LOG_GAP_ONCE(LS_EVIDENCE_ALIASES,
                     "a tensor over freed memory was not guarded, as the program ignores or blocks SIGSEGV, or "
                     "handles it by a call that cannot be seen; run it once without that");
        return NULL;
    }
    size_t place = 0;
    while (place < guard_places_taken && guards[place].start) ++place;
    /* Direct I/O and vector code rely on the data's alignment. */
    const size_t offset = (uintptr_t)*data_word % PAGE_BYTES;
    char* copy = place < MAX_GUARDS && guarded_bytes + bytes <= MAX_GUARDED_BYTES ? map_zeros(offset + bytes) : NULL;
    if (!copy) {
        LOG_GAP_ONCE(LS_EVIDENCE_ALIASES,
                     "some tensors over freed memory were not guarded, as only 4,096 of 512 MiB in all can be at once; "
                     "drop each before its buffer is freed, or run once on less data");
        return NULL;
    }
    memcpy(copy + offset, *data_word, bytes < available ? bytes : available);
    struct guard* guard = &guards[place];
    *guard = (struct guard){NULL, offset + bytes, offset, storage, false};
    __atomic_store_n(&guard->start, copy, __ATOMIC_RELEASE);
    if (place == guard_places_taken) __atomic_store_n(&guard_places_taken, place + 1, __ATOMIC_RELEASE);
    guarded_bytes += bytes;
    mprotect(copy, guard->bytes, PROT_NONE);
    *data_word = copy + offset;
    return guard;
}

void remove_guard(struct guard* guard) {
    unmap_pages(__atomic_exchange_n(&guard->start, NULL, __ATOMIC_RELAXED), guard->bytes);
    guarded_bytes -= guard->bytes - guard->data_offset;
    size_t taken = guard_places_taken;
    while (taken > 0 && !guards[taken - 1].start) --taken;
    __atomic_store_n(&guard_places_taken, taken, __ATOMIC_RELEASE);
}

static struct guard* guard_holding(const void* address) {
    const size_t taken = __atomic_load_n(&guard_places_taken, __ATOMIC_ACQUIRE);
    for (struct guard* guard = guards; guard < guards + taken; ++guard) {
        const char* start = __atomic_load_n(&guard->start, __ATOMIC_ACQUIRE);
        /* Vector code may read from the aligned address before the data, or past its end within the page. */
        const size_t page = ((uintptr_t)address - (uintptr_t)start) / PAGE_BYTES;
        if (!start || page > (__atomic_load_n(&guard->bytes, __ATOMIC_ACQUIRE) - 1) / PAGE_BYTES) continue;
        /* Otherwise the size was that of the place's next guard. */
        if (start == __atomic_load_n(&guard->start, __ATOMIC_RELAXED)) return guard;
    }
    return NULL;
}

/* `context` is null outside a signal handler. */
static bool open_guard_at(const void* address, bool is_write, const ucontext_t* context) {
    struct guard* guard = guard_holding(address);
    if (!guard) return false;
    if (!__atomic_exchange_n(&guard->was_used, true, __ATOMIC_RELAXED)) {
        const size_t offset = (size_t)((const char*)address - guard->start);
        struct stack user;
        LOG_EVENT_AT(capture_interrupted_stack(&user, context), alias_used, .storage = (uintptr_t)guard->storage,
                     .offset_bytes = offset > guard->data_offset ? offset - guard->data_offset : 0,
                     .is_write = is_write);
    }
    return mprotect(guard->start, guard->bytes, PROT_READ | PROT_WRITE) == 0;
}

bool catch_guard_fault(const void* address, const ucontext_t* context) {
#ifdef __x86_64__
    return open_guard_at(address, context->uc_mcontext.gregs[REG_ERR] & 2, context);
#else
    return open_guard_at(address, false, context);
#endif
}

void open_guard_for_kernel(const void* address, size_t bytes, bool is_write) {
    if (bytes > 0) open_guard_at(address, is_write, NULL);
}
