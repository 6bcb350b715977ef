/* Starts the recording of a process, and says what can be measured in it. */

#include "core/capture/log.h"
#include "core/capture/preload/heap.h"
#include "core/capture/preload/operators.h"
#include "core/capture/preload/signals.h"
#include "core/capture/system.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>

enum { HEAP_CHECKS = LS_EVIDENCE_CHECKED_MEMORY | LS_EVIDENCE_FREE_FAMILIES | LS_EVIDENCE_ALIASES };

static void give_notice(uint64_t unmeasured, const char* format, const char* name) {
    char text[512];
    snprintf(text, sizeof text, format, program_invocation_short_name, name);
    log_missed(text, unmeasured, LS_EXTENT_PROCESS, 0, 0);
}

static void explain_what_is_unseen(void) {
    if (!is_heap_seen()) {
        give_notice(HEAP_CHECKS | LS_EVIDENCE_ALLOCATIONS,
                    "%s has an allocator built in, so its heap cannot be seen; link it without that one%s", "");
    } else if (!is_plain_heap()) {
        give_notice(HEAP_CHECKS,
                    "%s allocates through %s, so its blocks are recorded but their frees are not checked; run it once "
                    "with the C library's allocator",
                    heap_module_name());
    } else if (are_operators_replaced()) {
        give_notice(LS_EVIDENCE_FREE_FAMILIES | LS_EVIDENCE_ALIASES,
                    "%s has its own operator new, so only the malloc beneath it is seen; build it once without%s", "");
    }
}

__attribute__((constructor)) static void start_recording(void) {
    if (!ls_is_recording()) return;
    const int callers_errno = errno;
    announce_process();
    pthread_atfork(NULL, NULL, announce_process);
    start_watching_signals();
    explain_what_is_unseen();
    errno = callers_errno;
}

/* AddressSanitizer otherwise refuses to run behind a preloaded library. */
EXPORTED const char* __asan_default_options(void) {  // NOLINT(bugprone-reserved-identifier): its name for this
    return "verify_asan_link_order=0";
}
