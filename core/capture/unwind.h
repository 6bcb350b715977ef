/* Walks the calling thread's native stack. It takes no lock, so it is safe after fork and in signal handlers. */
#ifndef LOADERSCOPE_CAPTURE_UNWIND_H
#define LOADERSCOPE_CAPTURE_UNWIND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

/* Gives return addresses, innermost first and without this library's own. It starts from `interrupted` unless that is
 * null, and may stop short of the first frame that interprets Python. */
size_t unwind(const ucontext_t* interrupted, bool stops_at_python, uintptr_t* addresses, size_t room);
/* Gives where on the stack those addresses are kept, up to the first frame that interprets Python. Only on x86-64. */
size_t find_return_slots(uintptr_t* slots, size_t room);

void forget_unwind_rules(void);

#endif
