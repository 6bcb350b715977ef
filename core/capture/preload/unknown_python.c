/* Says so if the process runs a build of Python whose frames cannot be read. */

#include "core/capture/log.h"
#include "core/capture/python_frames.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The hook does not start in these, so no run of theirs is called clean. They are mostly a system's own helpers, which
 * should not put the verdict on the program in doubt. */
static bool is_before_3_9(const char* version) {
    return version[0] < '3' || (version[0] == '3' && strtoul(version + 2, NULL, 10) < 9);
}

__attribute__((constructor)) static void explain_unknown_python(void) {
    const char* version = ls_is_recording() ? unknown_python_version() : NULL;
    if (!version) return;
    /* What follows says who built it and when. */
    int length = (int)strcspn(version, "|(\n");
    while (length > 0 && version[length - 1] == ' ') --length;
    char text[512];
    snprintf(text, sizeof text,
             "the frames of Python %.*s cannot be read, so its stacks have no Python lines; run it once with a release "
             "of CPython 3.9 to 3.14 that has the GIL",
             length, version);
    if (is_before_3_9(version)) {
        LOG_EVENT_AT(NULL, notice_given, .text = text);
    } else {
        /* Growth is sought line by line, so a leak may hide among other blocks. */
        log_missed(text, LS_EVIDENCE_ALLOCATIONS | LS_EVIDENCE_GPU_MEMORY, LS_EXTENT_PART, 0, 0);
    }
}
