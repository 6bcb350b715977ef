/* Keeps a recording going in the programs that this one starts, and names those that it cannot follow. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_LAUNCHES_H
#define LOADERSCOPE_CAPTURE_PRELOAD_LAUNCHES_H

#include "core/capture/preload/environment.h"

struct launch {
    const char* path;
    char* const* words;
    char* const* environment;
    bool searches_path;
    bool makes_process; /* Rather than taking this one's place. */
};

/* Call just before the program is started, in the child of a vfork if need be. */
enum preloading prepare_launch(const struct launch* launch);

#endif
