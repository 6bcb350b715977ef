/* Blocks that come from the C library's allocator without passing through this library.
 *
 * A library that is opened with RTLD_DEEPBIND calls that allocator directly, and so does whoever looks malloc up in
 * libc.so.6. The shadow then still tells of an address's last life, and the block's one free looks like a second. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_UNSEEN_BLOCKS_H
#define LOADERSCOPE_CAPTURE_PRELOAD_UNSEEN_BLOCKS_H

#include <stdbool.h>

/* Whether the process is known to make such calls. */
bool is_heap_bypassed(void);
/* Such a call has come to matter. Says so, once. */
void note_unseen_block(void);
/* For an address at which the shadow knows of no live block. Whether the allocator seems to. */
bool is_unseen_block(const void* memory);

#endif
