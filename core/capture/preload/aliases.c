#include "core/capture/preload/aliases.h"

#include "core/capture/log.h"
#include "core/capture/preload/guards.h"
#include "core/capture/preload/scratch_blocks.h"
#include "core/capture/preload/shadow.h"
#include "core/capture/preload/sites.h"
#include "core/capture/preload/unseen_blocks.h"
#include "core/capture/system.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

enum { BUCKETS = 1 << 16, PAGE_BITS = 12 };

struct chain {
    struct alias* next;
    struct alias** from; /* Null while it is in no bucket. */
};
enum index { BY_STORAGE, BY_PAGE };

struct alias {
    struct chain chains[2];
    void* storage;
    void** data_word;
    const char* data;
    size_t bytes;
    struct guard* guard;
    ls_id batch;
    struct site_stack made_at;
};

static pthread_mutex_t alias_lock = PTHREAD_MUTEX_INITIALIZER;
static struct alias* buckets[2][BUCKETS];
size_t alias_count;

/* A sample's latest alias of a block that is not in the log. It stays out too, unless it outlives block or sample. */
static struct alias* unlogged;
static const struct activity* maker_of_unlogged;

/* The recorder's own calls under the lock must not come back here. */
static _Thread_local bool is_locked;

static void lock_aliases(void) {
    is_locked = true;
    pthread_mutex_lock(&alias_lock);
}

static void unlock_aliases(void) {
    pthread_mutex_unlock(&alias_lock);
    is_locked = false;
}

__attribute__((constructor)) static void guard_aliases_against_fork(void) {
    pthread_atfork(lock_aliases, unlock_aliases, unlock_aliases);
}

static struct alias** storage_bucket(const void* storage) {
    return &buckets[BY_STORAGE][mix_hash(0, (uintptr_t)storage) % BUCKETS];
}

static void insert(struct alias* alias, enum index index, struct alias** bucket) {
    alias->chains[index] = (struct chain){*bucket, bucket};
    if (*bucket) (*bucket)->chains[index].from = &alias->chains[index].next;
    __atomic_store_n(bucket, alias, __ATOMIC_RELAXED);
}

static void take_out(struct alias* alias, enum index index) {
    const struct chain chain = alias->chains[index];
    if (!chain.from) return;
    __atomic_store_n(chain.from, chain.next, __ATOMIC_RELAXED);
    if (chain.next) chain.next->chains[index].from = chain.from;
    alias->chains[index].from = NULL;
    if (index == BY_PAGE) __atomic_fetch_sub(&alias_count, 1, __ATOMIC_RELAXED);
}

/* A storage that is being destroyed frees its buffer through its deleter, and one that was resized has left it. Every
 * version keeps the count of references in the low half of the word after the vtable. */
static bool still_looks_at_its_data(const struct alias* alias) {
    return ((const uint32_t*)alias->storage)[2] > 0 && *alias->data_word == alias->data;
}

/* For the holder of the log's lock. */
static void append_alias(const struct alias* alias) {
    APPEND_EVENT(slot_of(alias->made_at), alias_made, .storage = (uintptr_t)alias->storage,
                 .address = (uintptr_t)alias->data, .bytes = alias->bytes, .batch = alias->batch,
                 .is_heap_bypassed = is_heap_bypassed());
}

static void log_unlogged(void) {
    const int callers_errno = unlogged ? enter_log() : -1;
    if (callers_errno < 0) return;
    /* Otherwise its address may by now be another block's. */
    if (still_looks_at_its_data(unlogged)) append_alias(unlogged);
    __atomic_store_n(&unlogged, NULL, __ATOMIC_RELAXED);
    leave_log(callers_errno);
}

void log_surviving_aliases(void) {
    if (!__atomic_load_n(&unlogged, __ATOMIC_RELAXED)) return;
    lock_aliases();
    if (maker_of_unlogged == thread_activity()) log_unlogged();
    unlock_aliases();
}

void begin_alias(void* storage, void** data_word, size_t bytes, bool is_of_unlogged_block) {
    uint8_t* shadow = shadow_of(storage);
    ++own_work_depth;
    struct alias* alias = shadow ? malloc(sizeof *alias) : NULL;
    --own_work_depth;
    if (!alias) return;
    *alias = (struct alias){.storage = storage, .data_word = data_word, .data = *data_word, .bytes = bytes};
    alias->batch = thread_activity()->batch;
    *shadow |= SHADOW_STORAGE;
    const bool can_wait = is_of_unlogged_block && log_control->guards_aliases && is_in_sample() && !is_sample_shown();
    const int callers_errno = enter_log_from_here(&alias->made_at);
    if (callers_errno >= 0) {
        if (!can_wait) append_alias(alias);
        leave_log(callers_errno);
    }
    lock_aliases();
    if (can_wait) {
        log_unlogged();
        __atomic_store_n(&unlogged, alias, __ATOMIC_RELAXED);
        maker_of_unlogged = thread_activity();
    }
    insert(alias, BY_STORAGE, storage_bucket(storage));
    if (log_control->guards_aliases) {
        insert(alias, BY_PAGE, &buckets[BY_PAGE][((uintptr_t)alias->data >> PAGE_BITS) % BUCKETS]);
        __atomic_fetch_add(&alias_count, 1, __ATOMIC_RELAXED);
    }
    unlock_aliases();
}

void end_alias(void* storage) {
    const bool was_locked = is_locked;
    if (!was_locked) lock_aliases();
    struct alias* alias = *storage_bucket(storage);
    while (alias && alias->storage != storage) alias = alias->chains[BY_STORAGE].next;
    const bool is_logged = !alias || alias != unlogged;
    if (!is_logged) __atomic_store_n(&unlogged, NULL, __ATOMIC_RELAXED);
    if (alias) {
        take_out(alias, BY_STORAGE);
        take_out(alias, BY_PAGE);
        if (alias->guard) remove_guard(alias->guard);
    }
    if (!was_locked) unlock_aliases();
    free(alias);
    if (is_logged) LOG_EVENT_AT(NULL, alias_ended, .storage = (uintptr_t)storage);
}

static void guard_alias(struct alias* alias, const char* block, size_t block_bytes) {
    take_out(alias, BY_PAGE);
    if (alias == unlogged) log_unlogged();
    reveal_scratch_blocks();
    LOG_EVENT(alias_orphaned, .storage = (uintptr_t)alias->storage, .block_address = (uintptr_t)block,
              .block_bytes = block_bytes);
    const size_t available = block_bytes - (size_t)(alias->data - block);
    alias->guard = add_guard(alias->storage, alias->data_word, alias->bytes, available);
}

/* Returns whether there were any. */
static bool find_aliases_into(const char* block, size_t bytes, bool guards_them) {
    if (bytes == 0 || is_locked) return false;
    const uintptr_t first = (uintptr_t)block >> PAGE_BITS;
    const uintptr_t last = ((uintptr_t)block + bytes - 1) >> PAGE_BITS;
    bool found = false;
    for (uintptr_t page = first; page <= last && page - first < BUCKETS; ++page) {
        struct alias** bucket = &buckets[BY_PAGE][page % BUCKETS];
        if (!__atomic_load_n(bucket, __ATOMIC_RELAXED)) continue;
        const int callers_errno = errno;
        lock_aliases();
        for (struct alias *alias = *bucket, *next; alias; alias = next) {
            next = alias->chains[BY_PAGE].next;
            if ((uintptr_t)alias->data - (uintptr_t)block >= bytes || !still_looks_at_its_data(alias)) continue;
            found = true;
            if (guards_them) guard_alias(alias, block, bytes);
        }
        unlock_aliases();
        errno = callers_errno;
    }
    return found;
}

bool is_aliased(const void* block, size_t bytes) {
    return find_aliases_into(block, bytes, false);
}

void guard_aliases_into(const void* block, size_t bytes) {
    find_aliases_into(block, bytes, true);
}
