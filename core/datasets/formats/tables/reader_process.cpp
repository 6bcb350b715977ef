#include "core/datasets/formats/tables/reader_process.h"

#include "core/base/locations.h"

#include <csignal>
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace loaderscope::inline datasets {

Result<Bytes> ReaderProcess::ask(const ReaderRequest& request, std::string_view target) {
    if (!isRunning()) LS_TRY(start());
    std::string message(asText(std::as_bytes(std::span(&request, 1))));
    message += target;
    std::optional<ReaderMessage> answer;
    try {
        if (sendMessage(socket_.get(), false, asBytes(message))) answer = receiveMessage(socket_.get());
    } catch (const std::bad_alloc&) {
        stop();  // Or the next request would get the rest of this answer.
        throw;
    }
    if (!answer) return fail(explainEnd(stop()));
    if (answer->isError) return fail(Unpacker(answer->content).error());
    return std::move(answer->content);
}

Result<void> ReaderProcess::start() {
    std::string path = installationFolder() / "libexec/loaderscope" / program_.fileName;
    const std::string action = fmt::format("start the {} reader", program_.library);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return fail(systemError(action, "", errno));
    Descriptor ours(ends[0]);
    const Descriptor theirs(ends[1]);

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, theirs.get(), STDIN_FILENO);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    // In a process group of its own, Ctrl-C does not reach the reader, which would look like a crash.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    char* const arguments[] = {path.data(), nullptr};
    const int failure = posix_spawn(&process_, path.c_str(), &files, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);

    if (failure != 0) return fail(failure == ENOENT ? missingProgram() : systemError(action, "", failure));
    socket_ = std::move(ours);
    return {};
}

int ReaderProcess::stop() {
    if (!isRunning()) return 0;
    socket_ = {};
    // This leaves the status of one that is already ending as it is.
    kill(process_, SIGKILL);
    int status = 0;
    while (waitpid(process_, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
}

Error ReaderProcess::explainEnd(int status) const {
    constexpr int sharedLibraryIsMissing = 127;
    if (WIFEXITED(status) && WEXITSTATUS(status) == sharedLibraryIsMissing) return missingProgram();
    const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (signal == SIGKILL) {
        return {.cause = fmt::format("the {} reader was killed, perhaps for lack of memory", program_.library),
                .fix = "close other programs, and try again",
                .kind = ErrorKind::System};
    }
    const bool isStuck = signal == SIGPROF;
    return {.cause = fmt::format("the file is damaged: the {} library {} on it", program_.library,
                                 isStuck ? "gets stuck" : "crashes"),
            .fix = "download or write this file again",
            .kind = isStuck ? ErrorKind::TimedOut : ErrorKind::Damaged};
}

Error ReaderProcess::missingProgram() const {
    return {.cause = fmt::format("reading it takes the {} library, which this installation lacks", program_.library),
            .fix = fmt::format("{}, then build Loaderscope again", program_.howToInstall),
            .kind = ErrorKind::NotFound};
}

}  // namespace loaderscope::inline datasets
