#include "core/capture/preload/fresh_values.h"

#include "core/capture/log.h"
#include "core/capture/preload/hook_values.h"
#include "core/capture/system.h"

enum { MAX_CLEAN_BLOCKS = 1024 };

/* Under the log's lock. It serves one batch at a time. */
static struct {
    ls_id batch;
    size_t bytes;
    enum ls_dtype dtype;
    size_t count;
    struct {
        const void* memory;
        uint64_t slot;
    } clean[MAX_CLEAN_BLOCKS];
} search;

/* The thread's batch is expected to stack blocks of this size and type. */
EXPORTED void ls_hook_search_fresh_blocks(size_t bytes, enum ls_dtype dtype) {
    const int callers_errno = enter_log();
    if (callers_errno < 0) return;
    search.batch = thread_activity()->batch;
    search.bytes = bytes;
    search.dtype = dtype;
    search.count = 0;
    leave_log(callers_errno);
}

void search_fresh_block(const void* memory, size_t bytes) {
    const struct activity* activity = thread_activity();
    if (bytes != search.bytes || activity->batch != search.batch || search.count == MAX_CLEAN_BLOCKS ||
        ls_hook_has_non_finite(memory, bytes, NULL, 0, search.dtype, false))
        return;
    search.clean[search.count].memory = memory;
    search.clean[search.count++].slot = activity->next_slot;
}

/* Whether each slot's sample ended with a clean block at that address. */
EXPORTED bool ls_hook_are_fresh_blocks_clean(const void* const* by_slot, size_t count) {
    const int callers_errno = enter_log();
    if (callers_errno < 0) return false;
    size_t slot = 0;
    for (size_t at = 0; at < search.count && slot < count && search.batch == thread_activity()->batch; ++at)
        slot += search.clean[at].slot == slot && search.clean[at].memory == by_slot[slot];
    leave_log(callers_errno);
    return slot == count;
}
