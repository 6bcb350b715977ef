/* The kernel kills a process whose thread faults with SIGSEGV blocked, and thread pools often block every signal. So
 * where a guard may fault, a thread only seems to block that one. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_SIGNAL_MASKS_H
#define LOADERSCOPE_CAPTURE_PRELOAD_SIGNAL_MASKS_H

#include <pthread.h>

void keep_faults_unblocked(void);

/* The next pthread_create, whose thread inherits what its maker seems to block. */
int create_thread(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*), void* argument);

#endif
