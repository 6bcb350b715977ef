#include "core/capture/preload/signals.h"

#include "core/capture/preload/gaps.h"
#include "core/capture/preload/guards.h"
#include "core/capture/preload/heap.h"
#include "core/capture/preload/next.h"
#include "core/capture/preload/probes.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>

enum {
    /* A runtime that uses faults as a matter of course, as Java does, must not fill the log. */
    MAX_HANDLED_SIGNALS = 64,
    OVERFLOW_STACK_BYTES = 128 << 10
};

static const int watched_signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGINT, SIGTERM, SIGURG};
static struct sigaction programs[NSIG];
/* The child of a vfork shares this memory but not the handlers, so it must leave the table alone. */
static pid_t watching_process;

static bool is_watched(int number) {
    for (size_t index = 0; index < COUNT_OF(watched_signals); ++index) {
        if (watched_signals[index] == number) return watching_process == getpid();
    }
    return false;
}

static bool is_fault(int number, const siginfo_t* details) {
    return details->si_code > 0 && (number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL);
}

static void log_signal(int number, const siginfo_t* details, const ucontext_t* context) {
    static unsigned handled;
    if (programs[number].sa_handler != SIG_DFL && handled++ >= MAX_HANDLED_SIGNALS) {
        LOG_GAP_ONCE(LS_EVIDENCE_SIGNALS, "a process handled more than 64 signals of the deadly kinds by itself, and "
                                          "the later ones were not recorded; if it died, see what its handler printed");
        return;
    }
    if (number == SIGABRT) log_refused_release(context);
    const struct activity* activity = thread_activity();
    struct stack interrupted;
    LOG_EVENT_AT(capture_interrupted_stack(&interrupted, context), signal_received, .signal = (uint64_t)number,
                 .sender = details->si_code <= 0 ? (uint64_t)details->si_pid : 0,
                 .address = is_fault(number, details) ? present((uintptr_t)details->si_addr) : absent(),
                 .batch = activity->batch, .sample = if_known(activity->sample));
}

static void die_of(int number, const siginfo_t* details) {
    /* Its parent may not be recorded, or may never wait. */
    LOG_EVENT_AT(NULL, child_ended, .process = (uint64_t)getpid(), .signal = if_known(number));
    NEXT(sigaction)(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    /* A fault comes again by itself, and leaves a core file that points at its instruction. */
    if (!is_fault(number, details)) raise(number);
}

static void on_signal(int number, siginfo_t* details, void* context) {
    const int callers_errno = errno;
    bool is_ours = false;
    if (number == SIGURG) {
        is_ours = answer_probe(details, context);
    } else {
        is_ours = number == SIGSEGV && details->si_code == SEGV_ACCERR && catch_guard_fault(details->si_addr, context);
        if (!is_ours) log_signal(number, details, context);
    }
    const struct sigaction action = programs[number];
    note_interruption(number == SIGURG && (is_ours || action.sa_handler == SIG_DFL), context);
    errno = callers_errno;
    if (is_ours || action.sa_handler == SIG_IGN) return;
    if (action.sa_handler == SIG_DFL) {
        if (number != SIGURG) die_of(number, details);
        return;
    }
    if (action.sa_flags & SA_RESETHAND) programs[number].sa_handler = SIG_DFL;
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, details, context);
    else
        action.sa_handler(number);
}

/* An ignored signal really is ignored, since programs that this one runs inherit that. */
static int install(int number, struct sigaction action) {
    if (action.sa_handler != SIG_IGN) {
        if (action.sa_handler == SIG_DFL) action.sa_flags = SA_RESTART | SA_ONSTACK;
        /* Other signals wait, so that it can tell whether it alone ended a call. */
        if (action.sa_handler == SIG_DFL && number == SIGURG) sigfillset(&action.sa_mask);
        action.sa_flags = (int)((unsigned)(action.sa_flags | SA_SIGINFO) & ~(unsigned)SA_RESETHAND);
        action.sa_sigaction = on_signal;
    }
    return NEXT(sigaction)(number, &action, NULL);
}

EXPORTED int sigaction(int number, const struct sigaction* action, struct sigaction* previous) {
    if (!is_watched(number)) {
        const int status = NEXT(sigaction)(number, action, previous);
        if (status == 0 && previous && previous->sa_sigaction == on_signal) *previous = programs[number];
        return status;
    }
    const struct sigaction before = programs[number];
    /* A program that went round this function may hand back the handler that it saw. */
    if (action && action->sa_sigaction != on_signal) programs[number] = *action;
    if (action) install(number, programs[number]);
    if (previous) *previous = before;
    return 0;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler) {
    if (!is_watched(number) || handler == SIG_ERR) return NEXT(signal)(number, handler);
    struct sigaction previous;
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, &previous);
    return previous.sa_handler;
}

bool can_catch_faults(void) {
    struct sigaction present;
    sigset_t blocked = {0};
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &blocked, NSIG / 8);
    return NEXT(sigaction)(SIGSEGV, NULL, &present) == 0 && present.sa_sigaction == on_signal &&
           sigismember(&blocked, SIGSEGV) == 0;
}

static void watch_in_child(void) {
    watching_process = getpid();
}

void start_watching_signals(void) {
    for (size_t index = 0; index < COUNT_OF(watched_signals); ++index) {
        const int number = watched_signals[index];
        if (NEXT(sigaction)(number, NULL, &programs[number]) == 0) install(number, programs[number]);
    }
    watching_process = getpid();
    pthread_atfork(NULL, NULL, watch_in_child);

    stack_t present;
    if (sigaltstack(NULL, &present) != 0 || !(present.ss_flags & SS_DISABLE)) return;
    const stack_t overflow = {.ss_sp = map_zeros(OVERFLOW_STACK_BYTES), .ss_size = OVERFLOW_STACK_BYTES};
    if (overflow.ss_sp) sigaltstack(&overflow, NULL);
}
