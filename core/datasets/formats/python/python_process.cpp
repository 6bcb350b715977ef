#include "core/datasets/formats/python/python_process.h"

#include "core/base/locations.h"
#include "core/datasets/formats/tables/protocol/reader_protocol.h"

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace loaderscope::inline datasets {
namespace {

using namespace std::chrono_literals;

/// The reader has the socket, the file for its stack and the lifeline from this number on.
constexpr int firstReaderDescriptor = 3;
/// It writes its stack and ends at this.
constexpr int stackSignal = SIGUSR2;

}  // namespace

Result<Bytes> PythonProcess::start() {
    LS_TRY(spawn());
    return awaitAnswer("is made", {});
}

Result<Bytes> PythonProcess::ask(std::uint64_t sample, const std::stop_token& stop) {
    // If it has gone, waiting says how.
    sendMessage(socket_.get(), false, std::as_bytes(std::span(&sample, 1)));
    return awaitAnswer("loads the sample", stop);
}

Result<void> PythonProcess::spawn() {
    constexpr std::string_view action = "start it";
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        return fail(systemError(action, target_, errno));
    socket_ = Descriptor(ends[0]);
    const Descriptor theirSocket(ends[1]);
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return fail(systemError(action, target_, errno));
    const Descriptor theirLifeline(ends[0]);
    lifeline_ = Descriptor(ends[1]);
    stack_ = Descriptor(memfd_create("stack", MFD_CLOEXEC));

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    // These lie above the numbers that they go to, so that none is overwritten on the way.
    std::vector<Descriptor> moved;
    for (int next = firstReaderDescriptor; const int source : {theirSocket.get(), stack_.get(), theirLifeline.get()}) {
        moved.emplace_back(fcntl(source, F_DUPFD_CLOEXEC, firstReaderDescriptor + 3));
        posix_spawn_file_actions_adddup2(&files, moved.back().get(), next++);
    }
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    // What the dataset prints must not get into --json.
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    std::array<std::string, 4> words{
        options_.interpreter, installationFolder() / "libexec/loaderscope/python/read_dataset.py", target_, split_};
    const std::array<char*, 5> arguments{words[0].data(), words[1].data(), words[2].data(), words[3].data(), nullptr};
    const int failure = posix_spawnp(&process_, arguments[0], &files, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (failure != 0) {
        process_ = 0;
        Error error = systemError("run it", options_.interpreter, failure);
        error.fix = "name the Python that has the dataset's packages with --python";
        return fail(std::move(error));
    }
    fcntl(theirLifeline.get(), F_SETOWN, -process_);
    fcntl(theirLifeline.get(), F_SETSIG, SIGKILL);
    fcntl(theirLifeline.get(), F_SETFL, O_ASYNC);
    return {};
}

Result<Bytes> PythonProcess::awaitAnswer(std::string_view work, const std::stop_token& stop) {
    const auto began = std::chrono::steady_clock::now();
    const auto isLate = [&] { return std::chrono::steady_clock::now() - began > options_.timeoutSeconds * 1s; };
    pollfd answered{.fd = socket_.get(), .events = POLLIN};
    // A process that it has forked may hold the socket open after a crash.
    while (poll(&answered, 1, 100) <= 0 && !hasEnded() && !isLate()) {
        if (!stop.stop_requested()) continue;
        end();
        return fail({.cause = "reading was stopped", .kind = ErrorKind::Cancelled});
    }
    if (std::optional<ReaderMessage> answer = answered.revents != 0 ? receiveMessage(socket_.get()) : std::nullopt) {
        if (answer->isError) return fail(Unpacker(answer->content).error());
        return std::move(answer->content);
    }
    const bool hangs = answered.revents == 0 && !hasEnded();
    if (hangs) kill(process_, stackSignal);
    for (int turn = 0; turn < 100 && !hasEnded(); ++turn) std::this_thread::sleep_for(10ms);
    const int status = end();
    if (hangs) {
        return fail({.cause = fmt::format("the dataset hangs as it {}: it was ended after {} s{}", work,
                                          options_.timeoutSeconds, lastPlace()),
                     .fix = "if it is only slow, allow it more seconds with --dataset-timeout",
                     .kind = ErrorKind::TimedOut});
    }
    const std::string how = WIFSIGNALED(status)
                                ? fmt::format("signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)))
                                : fmt::format("status {}", WEXITSTATUS(status));
    return fail({.cause = fmt::format("the dataset crashes as it {}: Python ended with {}{}", work, how, lastPlace()),
                 .fix = "try the same in Python to find the cause; signal 9 is most often a lack of memory",
                 .kind = ErrorKind::Damaged});
}

bool PythonProcess::hasEnded() const {
    siginfo_t info{};
    return waitid(P_PID, process_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

int PythonProcess::end() {
    if (!isRunning()) return 0;
    socket_ = {};
    // A dataset that is between samples may end by itself, and clear its temporary files away.
    for (int turn = 0; turn < 200 && !hasEnded(); ++turn) std::this_thread::sleep_for(5ms);
    kill(-process_, SIGKILL);
    int status = 0;
    while (waitpid(process_, &status, 0) < 0 && errno == EINTR) {
    }
    process_ = 0;
    lifeline_ = {};
    return status;
}

std::string PythonProcess::lastPlace() const {
    std::array<char, 16 * 1024> buffer{};
    const std::string_view stack(buffer.data(),
                                 std::max<ssize_t>(pread(stack_.get(), buffer.data(), buffer.size(), 0), 0));
    // Its lines run from the innermost call outwards: File "NAME", line N in FUNCTION
    constexpr std::string_view start = "  File \"";
    constexpr std::string_view middle = "\", line ";
    std::string innermost;
    for (std::size_t at = 0; (at = stack.find(start, at)) != stack.npos;) {
        at += start.size();
        std::string place(stack.substr(at, stack.find('\n', at) - at));
        if (const std::size_t gap = place.rfind(middle); gap != place.npos) place.replace(gap, middle.size(), ":");
        if (place.find("/loaderscope/reader/") != place.npos) break;
        const bool isOfLibrary = place.find("/lib/python") != place.npos || place.starts_with('<');
        if (!isOfLibrary) return ", at " + place;
        if (innermost.empty()) innermost = ", at " + place;
    }
    return innermost;
}

}  // namespace loaderscope::inline datasets
