/* C++'s operator new and operator delete, by their mangled names, so that a release can be held against its
 * allocation. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_OPERATORS_H
#define LOADERSCOPE_CAPTURE_PRELOAD_OPERATORS_H

#include <stdbool.h>

/* Whether the program has operators of its own. Every call is then passed on, and shows as the malloc beneath it. */
bool are_operators_replaced(void);

#endif
