/* Logs where a thread stood when a deadly signal came, and then does what the program had arranged for that signal.
 * The program sees its own arrangements only. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_SIGNALS_H
#define LOADERSCOPE_CAPTURE_PRELOAD_SIGNALS_H

#include <stdbool.h>

void start_watching_signals(void);
/* Whether a SIGSEGV in this thread would come to this library first. */
bool can_catch_faults(void);

#endif
