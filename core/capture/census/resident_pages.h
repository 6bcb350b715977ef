/* Reads which of a process's pages are in memory. A program reads its own with this, and the recorder any other's. */
#ifndef LOADERSCOPE_CAPTURE_CENSUS_RESIDENT_PAGES_H
#define LOADERSCOPE_CAPTURE_CENSUS_RESIDENT_PAGES_H

#include "core/capture/census/scratch.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* `folder` is the process's in /proc. Appends its mappings to `out`, as core/base/wire/census.h lays them out, but for
 * those that hold neither pages nor code. False if the process is gone, or closed to us. */
bool read_resident_pages(const char* folder, struct scratch* out);

#ifdef __cplusplus
}
#endif

#endif
