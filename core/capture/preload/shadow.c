#include "core/capture/preload/shadow.h"

#include "core/capture/preload/gaps.h"
#include "core/capture/system.h"

#include <errno.h>

uint8_t* shadow_regions[SHADOW_REGIONS];
/* A flag for each run of regions, so that a visit need not read the whole table. */
enum { REGIONS_PER_RUN = 512 };
static bool is_run_used[SHADOW_REGIONS / REGIONS_PER_RUN];

void visit_shadow_regions(void (*visit)(size_t region)) {
    for (size_t run = 0; run < COUNT_OF(is_run_used); ++run) {
        for (size_t region = run * REGIONS_PER_RUN; is_run_used[run] && region < (run + 1) * REGIONS_PER_RUN;
             ++region) {
            if (shadow_regions[region]) visit(region);
        }
    }
}

uint8_t* map_shadow_region(size_t region) {
    const size_t bytes = SHADOW_REGION_BYTES;
    is_run_used[region / REGIONS_PER_RUN] = true;
    const int callers_errno = errno;
    uint8_t* fresh = map_zeros(bytes);
    errno = callers_errno;
    if (!fresh) {
        LOG_GAP_ONCE(HEAP_CHECKS | LS_EVIDENCE_ALLOCATIONS,
                     "a process ran out of addresses, so some of its blocks were not recorded; raise `ulimit -v`");
    }
    uint8_t* present = NULL;
    if (__atomic_compare_exchange_n(&shadow_regions[region], &present, fresh, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE))
        return fresh;
    unmap_pages(fresh, bytes);
    return present;
}
