/* A growing array that stays out of the program's heap, so that a census does not change what it counts. */
#ifndef LOADERSCOPE_CAPTURE_CENSUS_SCRATCH_H
#define LOADERSCOPE_CAPTURE_CENSUS_SCRATCH_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Starts zeroed. */
struct scratch {
    void* start;
    size_t bytes;
    size_t room_bytes;
};

/* Where that many more bytes begin, or null if there is no memory for them. What is there already may move. */
void* extend_scratch(struct scratch* scratch, size_t bytes);
void release_scratch(struct scratch* scratch);

#ifdef __cplusplus
}
#endif

#endif
