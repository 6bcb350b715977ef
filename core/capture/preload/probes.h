/* The recorder asks a silent thread where it stands with a SIGURG. Any handler ends a sleep or a poll early, which the
 * signal would not have done in an unrecorded program, so such calls are taken up again. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_PROBES_H
#define LOADERSCOPE_CAPTURE_PRELOAD_PROBES_H

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>

/* For a SIGURG handler. False if it is not the recorder's. */
bool answer_probe(const siginfo_t* details, const ucontext_t* context);
/* For the end of a signal handler. `is_unnoticed` if the program has no business with the signal. */
void note_interruption(bool is_unnoticed, const ucontext_t* context);

extern _Thread_local volatile bool was_cut_short;

/* Gives the errno for must_resume() to restore. */
static inline int begin_resumable_call(void) {
    was_cut_short = false;
    return errno;
}

/* Whether the call that just failed with `error` did so only because of this library. */
static inline bool must_resume(int error, int callers_errno) {
    if (error != EINTR || !was_cut_short) return false;
    was_cut_short = false;
    errno = callers_errno;
    return true;
}

/* Returns the result of a call that fails with -1. `before_resuming` takes the time that has passed off its timeout. */
#define RETURN_RESUMING(call, before_resuming)                                                                         \
    for (const int callers_errno = begin_resumable_call();; (before_resuming)) {                                       \
        const __typeof__(call) result = (call);                                                                        \
        if (result != -1 || !must_resume(errno, callers_errno)) return result;                                         \
    }

#endif
