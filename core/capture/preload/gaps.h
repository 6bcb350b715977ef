/* Says what this library could not see. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_GAPS_H
#define LOADERSCOPE_CAPTURE_PRELOAD_GAPS_H

#include "core/capture/log.h"

enum { HEAP_CHECKS = LS_EVIDENCE_CHECKED_MEMORY | LS_EVIDENCE_FREE_FAMILIES | LS_EVIDENCE_ALIASES };

/* `format` has a %s for the name, and another for the detail if there is one. */
void log_gap(uint64_t evidence, enum ls_extent extent, const char* format, const char* name, const char* detail);

/* For a limit that a process may meet again and again. */
#define LOG_GAP_ONCE(evidence, why)                                                                                    \
    do {                                                                                                               \
        static bool was_said;                                                                                          \
        if (own_work_depth == 0 && !__atomic_exchange_n(&was_said, true, __ATOMIC_RELAXED))                            \
            log_missed(why, evidence, LS_EXTENT_PART, 0, 0);                                                           \
    } while (0)

#endif
