/* Starts the recording of a Python that loads this library as it runs. None of the C library's calls come here then,
 * and the program's signal handlers are left alone. */

#include "core/capture/log.h"

#include <pthread.h>

__attribute__((constructor)) static void start_recording(void) {
    if (!ls_is_recording()) return;
    announce_process();
    pthread_atfork(NULL, NULL, announce_process);
}
