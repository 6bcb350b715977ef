#include "core/capture/preload/probes.h"

#include "core/capture/log.h"

_Thread_local volatile bool was_cut_short;

bool answer_probe(const siginfo_t* details, const ucontext_t* context) {
    if (details->si_code != SI_QUEUE || details->si_value.sival_int != LS_LOG_PROBE_VALUE) return false;
    const struct activity* activity = thread_activity();
    struct stack interrupted;
    LOG_EVENT_AT(capture_interrupted_stack(&interrupted, context), thread_probed, .batch = activity->batch,
                 .sample = if_known(activity->sample));
    return true;
}

static bool has_ended_call(const ucontext_t* context) {
#if defined(__x86_64__)
    return context->uc_mcontext.gregs[REG_RAX] == -EINTR;
#elif defined(__aarch64__)
    return (long long)context->uc_mcontext.regs[0] == -EINTR;
#else
    (void)context;
    return true;
#endif
}

/* One that came at the same time would have ended the call too. */
static bool is_another_signal_due(const ucontext_t* context) {
    sigset_t pending;
    sigpending(&pending);
    for (int number = 1; number < NSIG; ++number) {
        if (number == SIGURG || sigismember(&pending, number) != 1 || sigismember(&context->uc_sigmask, number) == 1)
            continue;
        return true;
    }
    return false;
}

void note_interruption(bool is_unnoticed, const ucontext_t* context) {
    if (!is_unnoticed)
        was_cut_short = false;
    else if (has_ended_call(context))
        was_cut_short = !is_another_signal_due(context);
}
