/* What the Python hook calls through ctypes, beside the annotation API. It is no public interface. */

#include "core/capture/log.h"
#include "core/capture/preload/heap.h"
#include "core/capture/system.h"

EXPORTED ls_id ls_hook_new_id(void) {
    return ls_is_recording() ? new_id() : 0;
}

/* Each appends a record whose fields the caller has encoded. They differ in the stack that it gets. */

EXPORTED void ls_hook_log(unsigned kind, const void* fields, size_t bytes) {
    log_bytes(kind, fields, bytes, NULL);
}

EXPORTED void ls_hook_log_here(unsigned kind, const void* fields, size_t bytes) {
    struct stack callers;
    log_bytes(kind, fields, bytes, capture_python_stack(&callers));
}

EXPORTED void ls_hook_log_at(unsigned kind, const void* fields, size_t bytes, const struct ls_frame* frames,
                             size_t count) {
    log_bytes(kind, fields, bytes, &(struct stack){.given_count = count, .given = frames});
}

/* What an event may give in the place of the block that holds the address. A block that starts there is recorded from
 * now on, however small. */
EXPORTED ls_id ls_hook_block_at(const void* address) {
    record_block_at(address);
    return (uintptr_t)address << 1 | 1;
}
