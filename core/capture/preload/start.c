/* Starts the recording of a process, and says what can be measured in it. */

#include "core/capture/preload/environment.h"
#include "core/capture/preload/gaps.h"
#include "core/capture/preload/heap.h"
#include "core/capture/preload/next.h"
#include "core/capture/preload/operators.h"
#include "core/capture/preload/programs.h"
#include "core/capture/preload/signal_masks.h"
#include "core/capture/preload/signals.h"

#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>

static void give_notice(uint64_t unmeasured, const char* format, const char* name) {
    log_gap(unmeasured, LS_EXTENT_PROCESS, format, program_invocation_short_name, name);
}

static void explain_what_is_unseen(void) {
    if (!is_heap_seen()) {
        give_notice(HEAP_CHECKS | LS_EVIDENCE_ALLOCATIONS,
                    "%s has an allocator built in, so its heap cannot be seen; link it without that one", NULL);
    } else if (!is_plain_heap()) {
        give_notice(HEAP_CHECKS,
                    "%s allocates through %s, so its blocks are recorded but their frees are not checked; run it once "
                    "with the C library's allocator",
                    heap_module_name());
    } else if (are_operators_replaced()) {
        give_notice(LS_EVIDENCE_FREE_FAMILIES | LS_EVIDENCE_ALIASES,
                    "%s has its own operator new, so only the malloc beneath it is seen; build it once without", NULL);
    }
#ifndef __x86_64__
    log_missed("tensors over freed memory are seen only on x86-64; run it once there", LS_EVIDENCE_ALIASES,
               LS_EXTENT_RUN, 0, 0);
#endif
}

static bool may_have_tensors(void) {
    return has_python() || find_next("_ZN3c109alloc_cpuEm");
}

__attribute__((constructor)) static void start_recording(void) {
    if (!ls_is_recording()) return;
    const int callers_errno = errno;
    announce_process();
    pthread_atfork(NULL, NULL, announce_process);
    start_watching_signals();
    /* A compiler's heap is not the user's concern, nor that of a shell or launcher around the program. */
    const char* path = (const char*)getauxval(AT_EXECFN);
    if (may_have_tensors() || !path || !is_installed_tool(path)) explain_what_is_unseen();
    if (may_have_tensors() && log_control->guards_aliases) keep_faults_unblocked();
    errno = callers_errno;
}

/* AddressSanitizer otherwise refuses to run behind a preloaded library. */
EXPORTED const char* __asan_default_options(void) {  // NOLINT(bugprone-reserved-identifier): its name for this
    return "verify_asan_link_order=0";
}
