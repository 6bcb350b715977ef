/* Keeps the addresses of GPU blocks that outlive their training step, so that the Python hook can look for the
 * variables that hold them.
 *
 * The hook cuts the run into periods. A survivor was allocated in one period, and is still alive after the next. The
 * caller that adds or removes one holds the log's lock. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_GPU_SURVIVORS_H
#define LOADERSCOPE_CAPTURE_PRELOAD_GPU_SURVIVORS_H

#include <stddef.h>
#include <stdint.h>

void add_possible_survivor(uintptr_t address, size_t bytes);
void remove_possible_survivor(uintptr_t address);
/* Needs no lock. The wait for the block's slot then overlaps the walk of the stack. */
void prefetch_survivor(uintptr_t address);

#endif
