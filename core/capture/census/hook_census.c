/* What the Python hook calls to take a census. See python/loaderscope/hook/census. */

#include "core/base/wire/census.h"
#include "core/capture/census/object_walk.h"
#include "core/capture/census/resident_pages.h"
#include "core/capture/log.h"
#include "core/capture/python_frames.h"
#include "core/capture/system.h"

#include <string.h>

enum { PART_BYTES = 1 << 18 };
enum part { PART_CLAIMS, PART_PAGES };

static struct scratch claims;
static struct scratch holders;

/* Null if this Python's objects cannot be read, or there is no memory. The holders last until the next call here. */
EXPORTED const struct holder* ls_hook_census_walk(struct walk_request* request) {
    release_scratch(&claims);
    release_scratch(&holders);
    if (!PyObject_IS_GC || unknown_python_version()) return NULL;
    ++own_work_depth;
    const bool is_whole = extend_scratch(&holders, 0) && walk_objects(request, &claims, &holders);
    --own_work_depth;
    return is_whole ? holders.start : NULL;
}

/* As CensusPart records, whose text the generated writers would cut at its first zero. */
static void log_part(enum part part, const char* start, size_t bytes) {
    unsigned char* record = map_zeros(PART_BYTES + 2 * MAX_VARINT_BYTES);
    for (size_t done = 0; record && done < bytes; done += PART_BYTES) {
        const size_t count = bytes - done < PART_BYTES ? bytes - done : PART_BYTES;
        const unsigned char* end = mempcpy(write_varint(write_varint(record, part), count), start + done, count);
        log_bytes(kind_of_census_part, record, (size_t)(end - record), NULL);
    }
    unmap_pages(record, PART_BYTES + 2 * MAX_VARINT_BYTES);
}

/* Logs the hook's own claims, and then the walk's, for which `owners` gives the owner of each holder. */
EXPORTED void ls_hook_census_log(const uint32_t* owners, const char* first_claims, size_t first_bytes,
                                 bool with_pages) {
    struct ls_claim* claim = claims.start;
    for (size_t left = claims.bytes / sizeof *claim; left > 0; --left, ++claim) {
        if (claim->owner != 0) claim->owner = owners[claim->owner - 1];
    }
    log_part(PART_CLAIMS, first_claims, first_bytes);
    log_part(PART_CLAIMS, claims.start, claims.bytes);
    release_scratch(&claims);
    release_scratch(&holders);
    struct scratch pages = {0};
    if (with_pages && read_resident_pages("/proc/self", &pages)) log_part(PART_PAGES, pages.start, pages.bytes);
    release_scratch(&pages);
}

/* A process cannot see this for itself. */
EXPORTED uint64_t ls_hook_workers_growth_bytes(void) {
    return ls_is_recording() ? __atomic_load_n(&log_control->workers_growth_bytes, __ATOMIC_RELAXED) : 0;
}
