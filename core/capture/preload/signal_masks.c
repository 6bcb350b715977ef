#include "core/capture/preload/signal_masks.h"

#include "core/capture/preload/next.h"

#include <signal.h>
#include <stdlib.h>

typedef int (*mask_call)(int, const sigset_t*, sigset_t*);

static bool keeps_faults_unblocked;
static _Thread_local bool seems_to_block_faults;

LOOK_UP_EARLY(pthread_sigmask)
LOOK_UP_EARLY(sigprocmask)

static bool has_faults(const sigset_t* mask) {
    return sigismember(mask, SIGSEGV) == 1;
}

/* It is, inside its own handler, and the handler's return undoes that unseen. */
static bool is_really_blocked(mask_call next) {
    sigset_t present;
    return next(SIG_BLOCK, NULL, &present) == 0 && has_faults(&present);
}

static int change_mask(mask_call next, int how, const sigset_t* wanted, sigset_t* previous) {
    if (!keeps_faults_unblocked) return next(how, wanted, previous);
    const bool seemed_to = seems_to_block_faults;
    bool will_seem_to = seemed_to && !(wanted && (how == SIG_SETMASK || has_faults(wanted)));
    sigset_t without_faults;
    if (wanted && how != SIG_UNBLOCK && has_faults(wanted)) {
        will_seem_to = seemed_to || !is_really_blocked(next);
        without_faults = *wanted;
        if (will_seem_to) sigdelset(&without_faults, SIGSEGV);
        wanted = &without_faults;
    }
    const int status = next(how, wanted, previous);
    if (status != 0) return status;
    seems_to_block_faults = will_seem_to;
    if (previous && seemed_to) sigaddset(previous, SIGSEGV);
    return 0;
}

EXPORTED int pthread_sigmask(int how, const sigset_t* wanted, sigset_t* previous) {
    return change_mask(next_pthread_sigmask(), how, wanted, previous);
}

EXPORTED int sigprocmask(int how, const sigset_t* wanted, sigset_t* previous) {
    return change_mask(next_sigprocmask(), how, wanted, previous);
}

static void only_seem_to_block_faults(void) {
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    next_pthread_sigmask()(SIG_UNBLOCK, &faults, NULL);
    seems_to_block_faults = true;
}

void keep_faults_unblocked(void) {
    keeps_faults_unblocked = true;
    if (is_really_blocked(next_pthread_sigmask())) only_seem_to_block_faults();
}

struct thread_start {
    void* (*run)(void*);
    void* argument;
};

static void* run_seeming_to_block_faults(void* given) {
    const struct thread_start start = *(struct thread_start*)given;
    free(given);
    seems_to_block_faults = true;
    return start.run(start.argument);
}

int create_thread(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*), void* argument) {
    struct thread_start* start = seems_to_block_faults ? malloc(sizeof *start) : NULL;
    if (start) *start = (struct thread_start){run, argument};
    const int error =
        NEXT(pthread_create)(thread, attributes, start ? run_seeming_to_block_faults : run, start ? start : argument);
    if (error != 0) free(start);
    return error;
}
