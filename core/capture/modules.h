/* Tells the log which file each stretch of code comes from. The caller holds the log's lock. */
#ifndef LOADERSCOPE_CAPTURE_MODULES_H
#define LOADERSCOPE_CAPTURE_MODULES_H

#include <stddef.h>
#include <stdint.h>

/* If any address lies in code that has not been announced, announces all such code. */
void announce_modules_of(const uintptr_t* addresses, size_t count);
void forget_modules(void);

#endif
