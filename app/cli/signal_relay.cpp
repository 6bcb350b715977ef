#include "app/cli/signal_relay.h"

#include <cerrno>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

namespace loaderscope::cli {
namespace {

/// Answers each signal number with whether that signal has come, or comes within a moment.
[[noreturn]] void bearWitness(int socket) {
    // Under our own name, `pkill loaderscope` would pass for a signal to the group.
    ::prctl(PR_SET_NAME, "signal-witness");
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::close(stream);
    for (unsigned char signal = 0; ::read(socket, &signal, 1) == 1;) {
        sigset_t asked;
        sigemptyset(&asked);
        sigaddset(&asked, signal);
        const timespec moment{0, 30'000'000};
        const bool came = ::sigtimedwait(&asked, nullptr, &moment) == signal;
        if (::write(socket, &came, 1) != 1) break;
    }
    ::_exit(0);
}

}  // namespace

Result<SignalRelay> SignalRelay::create() {
    // The recorder stops with its job, and dies of its own faults. All else is the program's.
    sigset_t signals;
    sigfillset(&signals);
    for (const int signal : {SIGTSTP, SIGTTIN, SIGTTOU, SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&signals, signal);
    ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    // While it is ignored, children leave no status.
    std::signal(SIGCHLD, SIG_DFL);

    int ends[2];
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(systemError("make a socket pair", {}, errno));
    Descriptor ours(ends[0]);
    const Descriptor theirs(ends[1]);
    const pid_t witness = ::fork();
    if (witness < 0) return fail(systemError("start a process", {}, errno));
    if (witness > 0) return SignalRelay(signals, std::move(ours));
    ::close(ours.get());
    bearWitness(theirs.get());
}

SignalRelay::Arrival SignalRelay::wait(std::chrono::milliseconds atMost) {
    const timespec limit{atMost.count() / 1000, atMost.count() % 1000 * 1'000'000};
    siginfo_t details{};
    const int signal = ::sigtimedwait(&signals_, &details, &limit);
    // Our own failed writes and our own use of the processor are not the program's concern.
    const bool isOurOwn =
        details.si_code == SI_USER ? details.si_pid == ::getpid() : signal == SIGXCPU && details.si_code == SI_KERNEL;
    if (signal < 0 || signal == SIGCHLD || isOurOwn) return {};
    const auto question = static_cast<unsigned char>(signal);
    bool came = false;
    const bool answered = ::write(witness_.get(), &question, 1) == 1 && ::read(witness_.get(), &came, 1) == 1;
    return {signal, answered && came, details.si_code == SI_QUEUE ? std::optional(details.si_value) : std::nullopt};
}

}  // namespace loaderscope::cli
