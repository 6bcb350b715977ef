#include "core/capture/preload/gaps.h"

#include <stdio.h>

void log_gap(uint64_t evidence, enum ls_extent extent, const char* format, const char* name, const char* detail) {
    char why[768];
    snprintf(why, sizeof why, format, name, detail);
    log_missed(why, evidence, extent, 0, 0);
}
