/* How children ended, which only their parent is told, where a worker gave up, and who starts threads. */

#include "core/capture/log.h"
#include "core/capture/preload/next.h"
#include "core/capture/preload/signal_masks.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* PyTorch waits in a signal handler. */
LOOK_UP_EARLY(wait4)
LOOK_UP_EARLY(waitpid)
LOOK_UP_EARLY(waitid)

static pid_t note_wait(pid_t child, int status, int* callers_status) {
    if (child <= 0) return child;
    if (callers_status) *callers_status = status;
    if (WIFEXITED(status))
        LOG_EVENT_AT(NULL, child_ended, .process = (uint64_t)child, .exit_code = if_known(WEXITSTATUS(status)));
    if (WIFSIGNALED(status))
        LOG_EVENT_AT(NULL, child_ended, .process = (uint64_t)child, .signal = if_known(WTERMSIG(status)));
    return child;
}

EXPORTED pid_t wait4(pid_t wanted, int* callers_status, int options, struct rusage* usage) {
    int status = 0;
    const pid_t child = next_wait4()(wanted, &status, options, usage);
    return note_wait(child, status, callers_status);
}

EXPORTED pid_t waitpid(pid_t wanted, int* callers_status, int options) {
    int status = 0;
    const pid_t child = next_waitpid()(wanted, &status, options);
    return note_wait(child, status, callers_status);
}

EXPORTED pid_t wait3(int* callers_status, int options, struct rusage* usage) {
    return wait4(-1, callers_status, options, usage);
}

EXPORTED pid_t wait(int* callers_status) {
    return waitpid(-1, callers_status, 0);
}

EXPORTED int waitid(idtype_t kind, id_t wanted, siginfo_t* details, int options) {
    const int result = next_waitid()(kind, wanted, details, options);
    if (result != 0 || !details) return result;
    if (details->si_code == CLD_EXITED) note_wait(details->si_pid, W_EXITCODE(details->si_status, 0), NULL);
    if (details->si_code == CLD_KILLED || details->si_code == CLD_DUMPED)
        note_wait(details->si_pid, W_EXITCODE(0, details->si_status), NULL);
    return result;
}

/* Decoders written in C often answer a damaged file with this. */
static void note_exit(int status) {
    const struct activity* activity = thread_activity();
    if (status != 0 && activity->batch != 0)
        LOG_EVENT(thread_probed, .batch = activity->batch, .sample = if_known(activity->sample));
}

EXPORTED void exit(int status) {
    note_exit(status);
    NEXT(exit)(status);
    __builtin_unreachable();
}

LOOK_UP_EARLY(_exit)  // NOLINT(bugprone-reserved-identifier): the C library's name

EXPORTED void _exit(int status) {  // NOLINT(bugprone-reserved-identifier): the C library's name
    note_exit(status);
    next__exit()(status);
    __builtin_unreachable();
}

/* The recorder names the library from the stack. */
EXPORTED int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*), void* argument) {
    const int error = create_thread(thread, attributes, run, argument);
    if (error == 0 && own_work_depth == 0) LOG_EVENT(thread_started, 0);
    return error;
}
