#include "core/capture/checked_memory.h"

#include "core/base/wire/log.h"
#include "core/capture/log.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Slack after each block, so that an address just past its end still names it and no neighbour. */
    TRAILER_BYTES = 16,
    MAX_QUARANTINED_BYTES = 64 << 20,
    MAX_QUARANTINED_BLOCKS = 1 << 16
};

struct block {
    uintptr_t start;
    uintptr_t end; /* With the trailer. */
    ls_id id;
    bool freed;
    struct block* next_freed;
};

/* Never held while logging, so that it has no order with the log's lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t fork_guarded = PTHREAD_ONCE_INIT;
static void* blocks; /* A tsearch tree of live and quarantined ones. */
static struct {
    struct block* oldest;
    struct block* newest;
    size_t bytes;
    size_t count;
} quarantine;

static void lock_blocks(void) {
    pthread_mutex_lock(&lock);
}

static void unlock_blocks(void) {
    pthread_mutex_unlock(&lock);
}

/* The child's copies of its parent's blocks become plain memory: both may free theirs. */
static void forget_blocks_in_child(void) {
    blocks = NULL;
    memset(&quarantine, 0, sizeof quarantine);
    unlock_blocks();
}

static void guard_against_fork(void) {
    pthread_atfork(lock_blocks, unlock_blocks, forget_blocks_in_child);
}

static bool is_checking(void) {
    return ls_is_recording() && pthread_once(&fork_guarded, guard_against_fork) == 0;
}

/* Blocks that overlap compare equal. */
static int compare_blocks(const void* left, const void* right) {
    const struct block* first = left;
    const struct block* second = right;
    return first->end <= second->start ? -1 : first->start >= second->end;
}

static struct block* find_overlapping(uintptr_t start, uintptr_t end) {
    const struct block key = {.start = start, .end = end};
    struct block* const* found = (struct block* const*)tfind(&key, &blocks, compare_blocks);
    return found ? *found : NULL;
}

static struct block* find_block(const void* memory) {
    return find_overlapping((uintptr_t)memory, (uintptr_t)memory + 1);
}

static void quarantine_block(struct block* block) {
    block->freed = true;
    *(quarantine.oldest ? &quarantine.newest->next_freed : &quarantine.oldest) = block;
    quarantine.newest = block;
    quarantine.bytes += block->end - block->start;
    ++quarantine.count;
    while (quarantine.oldest != block &&
           (quarantine.bytes > MAX_QUARANTINED_BYTES || quarantine.count > MAX_QUARANTINED_BLOCKS)) {
        struct block* oldest = quarantine.oldest;
        quarantine.oldest = oldest->next_freed;
        quarantine.bytes -= oldest->end - oldest->start;
        --quarantine.count;
        if (find_block((void*)oldest->start) == oldest) {
            tdelete(oldest, &blocks, compare_blocks);
            free((void*)oldest->start);
        }
        free(oldest);
    }
}

static bool add_block(struct block* block) {
    lock_blocks();
    /* An entry in the way is of memory that the program gave to plain free(). */
    for (struct block* stale; (stale = find_overlapping(block->start, block->end));) {
        tdelete(stale, &blocks, compare_blocks);
        if (!stale->freed) free(stale);
    }
    const bool added = tsearch(block, &blocks, compare_blocks) != NULL;
    unlock_blocks();
    return added;
}

void* ls_malloc(size_t bytes) {
    if (!is_checking()) return malloc(bytes);
    ++own_work_depth; /* Or the preload library would record the block too. */
    void* memory = bytes <= PTRDIFF_MAX - TRAILER_BYTES ? malloc(bytes + TRAILER_BYTES) : NULL;
    struct block* block = malloc(sizeof *block);
    --own_work_depth;
    const ls_id id = new_id();
    const uintptr_t start = (uintptr_t)memory;
    if (block) *block = (struct block){.start = start, .end = start + bytes + TRAILER_BYTES, .id = id};
    if (!memory || !block || !add_block(block)) {
        free(memory);
        free(block);
        errno = ENOMEM;
        return NULL;
    }
    const struct activity* activity = thread_activity();
    LOG_EVENT(allocated, .block = id, .space = LS_LOG_HOST_SPACE, .address = start, .bytes = bytes,
              .requested_bytes = bytes, .family = LS_FAMILY_MALLOC, .batch = activity->batch,
              .sample = if_known(activity->sample));
    return memory;
}

void ls_free(void* memory, ls_id by) {
    const struct place place = place_of(memory);
    if (place.block == 0 || place.offset != 0) {
        free(memory);
        return;
    }
    /* Logged first, so that no other thread can record a stale use ahead of the free. */
    LOG_EVENT(freed, .block = place.block, .by = by, .family = LS_FAMILY_MALLOC);
    ls_unlink(by, place.block);
    lock_blocks();
    struct block* block = find_block(memory);
    if (block && block->id == place.block && !block->freed) quarantine_block(block);
    unlock_blocks();
}

struct place place_of(const void* memory) {
    struct place place = {0};
    if (!memory || !is_checking()) return place;
    lock_blocks();
    const struct block* block = find_block(memory);
    if (block) {
        place = (struct place){block->id, (uintptr_t)memory - block->start, block->end - block->start - TRAILER_BYTES,
                               block->freed};
    }
    unlock_blocks();
    return place;
}

struct place place_to_log(const void* memory) {
    struct place place = place_of(memory);
    if (place.block == 0 && memory && ls_is_recording()) place.block = (uintptr_t)memory << 1 | 1;
    return place;
}

ls_id ls_block_of(const void* memory) {
    return place_to_log(memory).block;
}

static bool may_access(const void* memory, size_t bytes, ls_id by, bool is_write) {
    const struct place place = place_of(memory);
    const bool fits = place.offset <= place.block_bytes && bytes <= place.block_bytes - place.offset;
    if (place.block == 0 || (fits && !place.freed)) return true;
    LOG_EVENT(access_refused, .block = place.block, .by = by, .address = (uintptr_t)memory, .bytes = bytes,
              .is_write = is_write);
    return false;
}

bool ls_read(void* to, const void* checked_from, size_t bytes, ls_id by) {
    if (bytes == 0) return true;
    const bool sound = may_access(checked_from, bytes, by, false);
    if (sound)
        memcpy(to, checked_from, bytes);
    else
        memset(to, 0, bytes);
    return sound;
}

bool ls_write(void* checked_to, const void* from, size_t bytes, ls_id by) {
    if (bytes == 0) return true;
    const bool sound = may_access(checked_to, bytes, by, true);
    if (sound) memcpy(checked_to, from, bytes);
    return sound;
}
