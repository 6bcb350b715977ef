/* The program's heap, passed on to the allocator behind this library. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_HEAP_H
#define LOADERSCOPE_CAPTURE_PRELOAD_HEAP_H

#include "core/base/wire/records.h"

#include <stdbool.h>
#include <stddef.h>
#include <ucontext.h>

/* `alignment` is 0 for the allocator's own. */
void* allocate_block(size_t bytes, size_t alignment, enum ls_family family);
void release_block(void* memory, enum ls_family family);
/* Notes a block that the allocator has just given out, and returns it. */
void* note_block(void* memory, size_t bytes, enum ls_family family);

/* For a SIGABRT handler. Logs the release that the allocator is aborting over, if that was given the benefit of the
 * doubt. */
void log_refused_release(const ucontext_t* context);

/* 0 unless a live block of the C library's allocator starts there. */
size_t bytes_of_block_at(const void* memory);
/* Of a live block, whichever allocator is behind this library. */
size_t usable_bytes(const void* memory);
/* Logs the block that starts there, if it was too small to be logged when it was allocated. */
void record_block_at(const void* memory);

/* Whether the C library's own allocator is behind this one. Others have calls that go unseen, so a block's state cannot
 * be trusted with them. */
bool is_plain_heap(void);
/* The file that defines the allocator behind this one. */
const char* heap_module_name(void);
/* Whether calls to malloc reach this library, which they do not if the executable defines its own. */
bool is_heap_seen(void);

#endif
