#ifndef LOADERSCOPE_CAPTURE_CHECKED_MEMORY_H
#define LOADERSCOPE_CAPTURE_CHECKED_MEMORY_H

#include "core/capture/annotations.h"

/* Where an address lies. All zero for memory that is not from ls_malloc. */
struct place {
    ls_id block;
    size_t offset;
    size_t block_bytes;
    bool freed;
};

struct place place_of(const void* memory);
/* Likewise, but other memory gets the id that stands for its address. See core/base/wire/log.h. */
struct place place_to_log(const void* memory);

#endif
