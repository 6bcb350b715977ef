#ifndef LOADERSCOPE_CAPTURE_CHECKED_MEMORY_H
#define LOADERSCOPE_CAPTURE_CHECKED_MEMORY_H

#include "core/capture/annotate.h"

/* Where an address lies. All zero for memory that is not from ls_malloc. */
struct place {
    ls_id block;
    size_t offset;
    size_t block_bytes;
    bool freed;
};

struct place place_of(const void* memory);

#endif
