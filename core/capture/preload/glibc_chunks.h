/* Reads the headers that glibc's allocator puts before its blocks. Any address may be asked about. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_GLIBC_CHUNKS_H
#define LOADERSCOPE_CAPTURE_PRELOAD_GLIBC_CHUNKS_H

#include <stdbool.h>
#include <stddef.h>

/* The size of the block that starts there, with its header. 0 unless the headers say that it is in use, which they also
 * do of a small one that waits in a cache. */
size_t bytes_of_chunk_in_use(const void* memory);
/* For such a block. Whether it begins as one in a cache does. */
bool looks_cached(const void* memory, size_t chunk_bytes);

#endif
