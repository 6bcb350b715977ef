/* The calls that the kernel never restarts after a signal handler. See probes.h. */

/* Fortified headers define poll() themselves. */
#undef _FORTIFY_SOURCE

#include "core/capture/log_file.h"
#include "core/capture/preload/next.h"
#include "core/capture/preload/probes.h"

#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>

enum { NS_PER_US = 1000, NS_PER_MS = 1000000, NS_PER_S = 1000000000 };

/* Takes the time since `since_ns` off a timeout in that unit, and starts anew. A negative one never ends. */
static int64_t less_passed(int64_t timeout, int64_t unit_ns, int64_t* since_ns) {
    const int64_t passed = (now_ns() - *since_ns) / unit_ns;
    *since_ns += passed * unit_ns;
    return timeout < 0 ? timeout : timeout > passed ? timeout - passed : 0;
}

static const struct timespec* span_less_passed(const struct timespec* timeout, int64_t* since_ns,
                                               struct timespec* left) {
    if (!timeout || timeout->tv_sec >= INT64_MAX / NS_PER_S) return timeout;
    const int64_t left_ns = less_passed(timeout->tv_sec * NS_PER_S + timeout->tv_nsec, 1, since_ns);
    *left = (struct timespec){left_ns / NS_PER_S, left_ns % NS_PER_S};
    return left;
}

/* For one that has no timeout, or a deadline, or a timeout that the kernel counts down. */
#define DEFINE_WAIT(name, parameters, arguments)                                                                       \
    EXPORTED int name parameters;                                                                                      \
    LOOK_UP_EARLY(name)                                                                                                \
    int name parameters {                                                                                              \
        if (!next_##name()) return fail_as_missing();                                                                  \
        RETURN_RESUMING(next_##name() arguments, (void)0)                                                              \
    }

/* Python's locks are semaphores, and so its queues and futures wait on one. */
static _Thread_local int64_t blocked_ns;

/* For how long the thread has waited on semaphores. */
EXPORTED int64_t ls_hook_blocked_ns(void) {
    return blocked_ns;
}

#define DEFINE_SEMAPHORE_WAIT(name, parameters, arguments)                                                             \
    EXPORTED int name parameters;                                                                                      \
    LOOK_UP_EARLY(name)                                                                                                \
    static int resuming_##name parameters {                                                                            \
        if (!next_##name()) return fail_as_missing();                                                                  \
        RETURN_RESUMING(next_##name() arguments, (void)0)                                                              \
    }                                                                                                                  \
    int name parameters {                                                                                              \
        const int64_t began_ns = now_ns();                                                                             \
        const int result = resuming_##name arguments;                                                                  \
        blocked_ns += now_ns() - began_ns;                                                                             \
        return result;                                                                                                 \
    }

#define DEFINE_WAIT_FOR_COUNT(name, unit_ns, parameters, arguments)                                                    \
    EXPORTED int name parameters;                                                                                      \
    LOOK_UP_EARLY(name)                                                                                                \
    int name parameters {                                                                                              \
        int64_t since_ns = timeout > 0 ? now_ns() : 0;                                                                 \
        RETURN_RESUMING(next_##name() arguments,                                                                       \
                        timeout = (__typeof__(timeout))less_passed(timeout, unit_ns, &since_ns))                       \
    }

#define DEFINE_WAIT_FOR_SPAN(name, parameters, arguments)                                                              \
    EXPORTED int name parameters;                                                                                      \
    LOOK_UP_EARLY(name)                                                                                                \
    int name parameters {                                                                                              \
        int64_t since_ns = timeout ? now_ns() : 0;                                                                     \
        struct timespec left;                                                                                          \
        RETURN_RESUMING(next_##name() arguments, timeout = span_less_passed(timeout, &since_ns, &left))                \
    }

// clang-format off
// NOLINTBEGIN(bugprone-reserved-identifier): the C library's names
DEFINE_WAIT(pause, (void), ())
DEFINE_WAIT(select, (int count, fd_set* reads, fd_set* writes, fd_set* errors, struct timeval* timeout),
            (count, reads, writes, errors, timeout))
DEFINE_SEMAPHORE_WAIT(sem_wait, (sem_t* semaphore), (semaphore))
DEFINE_SEMAPHORE_WAIT(sem_timedwait, (sem_t* semaphore, const struct timespec* deadline), (semaphore, deadline))
DEFINE_SEMAPHORE_WAIT(sem_clockwait, (sem_t* semaphore, clockid_t clock, const struct timespec* deadline),
                      (semaphore, clock, deadline))
DEFINE_WAIT(sigwaitinfo, (const sigset_t* wanted, siginfo_t* details), (wanted, details))

DEFINE_WAIT_FOR_COUNT(usleep, NS_PER_US, (useconds_t timeout), (timeout))
DEFINE_WAIT_FOR_COUNT(poll, NS_PER_MS, (struct pollfd* files, nfds_t count, int timeout), (files, count, timeout))
DEFINE_WAIT_FOR_COUNT(__poll_chk, NS_PER_MS, (struct pollfd* files, nfds_t count, int timeout, size_t room),
                      (files, count, timeout, room))
DEFINE_WAIT_FOR_COUNT(epoll_wait, NS_PER_MS, (int set, struct epoll_event* events, int room, int timeout),
                      (set, events, room, timeout))
DEFINE_WAIT_FOR_COUNT(epoll_pwait, NS_PER_MS,
                      (int set, struct epoll_event* events, int room, int timeout, const sigset_t* mask),
                      (set, events, room, timeout, mask))

DEFINE_WAIT_FOR_SPAN(ppoll, (struct pollfd* files, nfds_t count, const struct timespec* timeout, const sigset_t* mask),
                     (files, count, timeout, mask))
DEFINE_WAIT_FOR_SPAN(pselect, (int count, fd_set* reads, fd_set* writes, fd_set* errors, const struct timespec* timeout,
                               const sigset_t* mask), (count, reads, writes, errors, timeout, mask))
DEFINE_WAIT_FOR_SPAN(sigtimedwait, (const sigset_t* wanted, siginfo_t* details, const struct timespec* timeout),
                     (wanted, details, timeout))
// NOLINTEND(bugprone-reserved-identifier)
// clang-format on

LOOK_UP_EARLY(nanosleep)
LOOK_UP_EARLY(clock_nanosleep)
LOOK_UP_EARLY(sleep)

EXPORTED int nanosleep(const struct timespec* span, struct timespec* left) {
    struct timespec own;
    if (!left) left = &own;
    RETURN_RESUMING(next_nanosleep()(span, left), span = left)
}

EXPORTED int clock_nanosleep(clockid_t clock, int flags, const struct timespec* time, struct timespec* left) {
    struct timespec own;
    if (!left) left = &own;
    const int callers_errno = begin_resumable_call();
    int error = 0;
    while (must_resume(error = next_clock_nanosleep()(clock, flags, time, left), callers_errno)) {
        if (!(flags & TIMER_ABSTIME)) time = left;
    }
    return error;
}

EXPORTED unsigned sleep(unsigned seconds) {
    int64_t since_ns = now_ns();
    const int callers_errno = begin_resumable_call();
    const unsigned seconds_left = next_sleep()(seconds);
    if (!must_resume(errno, callers_errno)) return seconds_left;
    struct timespec left = {.tv_sec = seconds};
    return nanosleep(span_less_passed(&left, &since_ns, &left), &left) == 0 ? 0 : (unsigned)left.tv_sec;
}
