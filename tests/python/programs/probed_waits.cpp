// Sends itself the recorder's question during each kind of wait, and prints whether the wait ran its course.

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <functional>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <thread>
#include <unistd.h>

using namespace std::chrono_literals;

constexpr int spanMs = 50;
constexpr timespec span{0, spanMs * 1'000'000};

void probeMainThread() {
    siginfo_t details{};
    details.si_signo = SIGURG;
    details.si_code = SI_QUEUE;
    details.si_value.sival_int = 0x4c535052;  // LS_LOG_PROBE_VALUE
    syscall(SYS_rt_tgsigqueueinfo, getpid(), getpid(), SIGURG, &details);
}

/// The questions keep coming, so a wait that began anew after each would never end.
void tryWait(const char* name, const std::function<long()>& wait, int signal = 0,
             std::chrono::milliseconds least = std::chrono::milliseconds(spanMs - 10)) {
    std::atomic<bool> isOver = false;
    std::thread asker([&] {
        for (; !isOver; std::this_thread::sleep_for(3ms)) {
            probeMainThread();
            syscall(SYS_tgkill, getpid(), getpid(), signal);
        }
    });
    const auto start = std::chrono::steady_clock::now();
    errno = 0;
    const long result = wait();
    const int error = errno;
    const bool isWhole = error != EINTR && std::chrono::steady_clock::now() - start >= least;
    isOver = true;
    asker.join();
    std::printf("%s gives %ld and errno %d: %s\n", name, result, error, isWhole ? "whole" : "early");
}

#define TRY_WAIT(call) tryWait(#call, [&] { return call; })

timespec deadline(clockid_t clock) {
    timespec time{};
    clock_gettime(clock, &time);
    time.tv_nsec += span.tv_nsec;
    return {time.tv_sec + time.tv_nsec / 1'000'000'000, time.tv_nsec % 1'000'000'000};
}

int main() {
    timespec time{};
    timeval timeout{0, spanMs * 1000};
    epoll_event event{};
    sigset_t none;
    sigemptyset(&none);
    sem_t semaphore;
    sem_init(&semaphore, 0, 0);

    tryWait("sleep", [] { return sleep(1); }, 0, 990ms);
    TRY_WAIT(usleep(spanMs * 1000));
    TRY_WAIT(nanosleep(&span, nullptr));
    TRY_WAIT(clock_nanosleep(CLOCK_MONOTONIC, 0, &span, nullptr));
    TRY_WAIT(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(time = deadline(CLOCK_MONOTONIC)), nullptr));
    TRY_WAIT(poll(nullptr, 0, spanMs));
    TRY_WAIT(ppoll(nullptr, 0, &span, nullptr));
    TRY_WAIT(select(0, nullptr, nullptr, nullptr, &timeout));
    TRY_WAIT(pselect(0, nullptr, nullptr, nullptr, &span, nullptr));
    TRY_WAIT(epoll_wait(epoll_create1(0), &event, 1, spanMs));
    TRY_WAIT(sem_timedwait(&semaphore, &(time = deadline(CLOCK_REALTIME))));
    TRY_WAIT(sem_clockwait(&semaphore, CLOCK_MONOTONIC, &(time = deadline(CLOCK_MONOTONIC))));
    TRY_WAIT(sigtimedwait(&none, nullptr, &span));

    std::signal(SIGUSR1, [](int) {});
    tryWait("pause, with a signal of the program's", pause, SIGUSR1);
}
