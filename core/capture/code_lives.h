/* Tells a Python code object from earlier ones at its address. Code that is compiled, run and dropped leaves its place
 * to the next, and so do the strings that name it. */
#ifndef LOADERSCOPE_CAPTURE_CODE_LIVES_H
#define LOADERSCOPE_CAPTURE_CODE_LIVES_H

#include <stdint.h>

typedef void (*code_destructor)(void* code);

/* Stands in front of the destructor of Python's code type, so this library is never unloaded. Call it before anything
 * is remembered by a code's identity, and from one thread at a time. */
void watch_code_lives(code_destructor* types_destructor);
/* No later code has it. Now and then a code gets a new one while it lives. It does not read the object. */
uint64_t identity_of_code(const void* code);

#endif
