#include "core/sources/record/launch/child_process.h"

#include "core/base/atomic_file.h"

#include <algorithm>
#include <cerrno>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace loaderscope::inline sources {
namespace {

std::vector<char*> pointersTo(std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
    return pointers;
}

void addInherited(std::vector<std::string>& environment) {
    const std::vector<std::string> chosen = environment;
    for (char** entry = environ; *entry; ++entry) {
        const std::string_view text = *entry;
        const std::string_view name = text.substr(0, text.find('=') + 1);
        if (std::ranges::none_of(chosen, [&](const std::string& ours) { return ours.starts_with(name); }))
            environment.emplace_back(text);
    }
}

}  // namespace

Result<ChildProcess> ChildProcess::start(std::vector<std::string> command, std::vector<std::string> environment,
                                         const std::optional<Apart>& apart) {
    if (command.empty()) return fail({.cause = "there is no command to run", .fix = "name a program"});
    addInherited(environment);
    std::optional<File> output;
    if (apart) {
        LS_ASSIGN(AtomicFile fresh, AtomicFile::create(apart->output));
        LS_ASSIGN(output, fresh.commitWithoutSync());
    }
    pid_t id = 0;
    // Signals that we block in order to wait for them are not the program's concern.
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    ::posix_spawnattr_init(&attributes);
    ::posix_spawnattr_setsigmask(&attributes, &none);
    ::posix_spawnattr_setflags(&attributes,
                               apart ? POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID : POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    if (apart) {
        for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
            ::posix_spawn_file_actions_adddup2(&actions, output->descriptor(), stream);
        ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
#if __GLIBC_PREREQ(2, 29)
        ::posix_spawn_file_actions_addchdir_np(&actions, apart->folder.c_str());
#else
        command.insert(command.begin(), {"/bin/sh", "-c", R"(cd -- "$0" && exec "$@")", apart->folder});
#endif
    }
    const auto spawn = [&] {
        return ::posix_spawnp(&id, command.front().c_str(), &actions, &attributes, pointersTo(command).data(),
                              pointersTo(environment).data());
    };
    int failure = spawn();
    // A shell runs a script that has no #! line, and so do execvp() and `env`.
    if (failure == ENOEXEC) {
        command.insert(command.begin(), {"/bin/sh", "-c", R"(exec "$0" "$@")"});
        failure = spawn();
    }
    ::posix_spawn_file_actions_destroy(&actions);
    ::posix_spawnattr_destroy(&attributes);
    if (failure != 0) return fail(systemError("run it", command.front(), failure));
    return ChildProcess(id);
}

const std::optional<event::ProcessEnded>& ChildProcess::end() {
    if (!end_) reap(WNOHANG);
    return end_;
}

void ChildProcess::signal(int number, std::optional<sigval> value) {
    if (id_ == 0 || end()) return;
    if (value)
        ::sigqueue(id_, number, *value);
    else
        ::kill(id_, number);
}

void ChildProcess::kill() {
    signal(SIGKILL);
    while (id_ != 0 && !end_) reap(0);
}

void ChildProcess::letGo() {
    if (!end()) std::thread([id = id_] { ::waitpid(id, nullptr, 0); }).detach();
    id_ = 0;
}

void ChildProcess::reap(int options) {
    int status = 0;
    const pid_t reaped = ::waitpid(id_, &status, options);
    if (reaped == 0 || (reaped < 0 && errno == EINTR)) return;
    // Where SIGCHLD is ignored the child is gone, and its status with it.
    end_.emplace();
    if (reaped > 0 && WIFEXITED(status)) end_->exitCode = WEXITSTATUS(status);
    if (reaped > 0 && WIFSIGNALED(status)) end_->signal = WTERMSIG(status);
}

}  // namespace loaderscope::inline sources
