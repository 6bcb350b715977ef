/* Searches each sample's new block for NaN and infinity as the sample ends, while that is still in the processor's
 * cache. The collated batch would have to be fetched from memory, which takes several times as long. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_FRESH_VALUES_H
#define LOADERSCOPE_CAPTURE_PRELOAD_FRESH_VALUES_H

#include <stddef.h>

/* For a block that outlives the thread's sample. The caller holds the log's lock. */
void search_fresh_block(const void* memory, size_t bytes);

#endif
