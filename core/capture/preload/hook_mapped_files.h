/* Knows where the program has mapped files. To read there is to read the file, which the Python hook must not do. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_HOOK_MAPPED_FILES_H
#define LOADERSCOPE_CAPTURE_PRELOAD_HOOK_MAPPED_FILES_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

void note_mapped_file(const void* memory, size_t bytes, int descriptor, off_t offset);
/* Call it before the range is unmapped, since another thread may then be given the addresses. */
void forget_mapped_files(const void* memory, size_t bytes);

/* A hash of the file and the offset that the address shows, which is the same in every process. 0 for plain memory. */
uint64_t ls_hook_place_in_file(const void* address);

#endif
