#include "core/capture/preload/shadow.h"

#include "core/capture/preload/gaps.h"
#include "core/capture/system.h"

#include <errno.h>

uint8_t* shadow_regions[SHADOW_REGIONS];

uint8_t* map_shadow_region(size_t region) {
    const size_t bytes = (1 << SHADOW_REGION_BITS) / SHADOW_GRAIN_BYTES;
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
