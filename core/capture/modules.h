/* Which executables and libraries a log has named. Only for a caller that holds the log's lock. */
#ifndef LOADERSCOPE_CAPTURE_MODULES_H
#define LOADERSCOPE_CAPTURE_MODULES_H

#include <stddef.h>
#include <stdint.h>

typedef void (*module_announcer)(const char* path, uintptr_t load_bias);

/* If an address lies in no known module, announces those that have been loaded since the last look. */
void announce_modules_of(void* const* addresses, size_t count, module_announcer announce);
/* How many of the innermost frames are this library's, or were called by it. */
size_t count_own_frames(void* const* addresses, size_t count);
void forget_modules(void);

#endif
