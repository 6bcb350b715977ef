// Replaces LD_PRELOAD, then starts itself in every way that the C library has. Each child makes one mistake.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <functional>
#include <spawn.h>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

int runAsChild(const char* word) {
    std::printf("%s:", word);
    for (char* entry = std::strtok(std::getenv("LD_PRELOAD"), " :"); entry; entry = std::strtok(nullptr, " :")) {
        if (!std::strstr(entry, "loaderscope")) std::printf(" %s", entry);
    }
    std::puts("");
    float* volatile values = new float[5000];
    delete values;  // NOLINT(clang-analyzer-unix.MismatchedDeallocator): the fault that is to be found
    return 0;
}

void inChild(const std::function<void()>& start) {
    // NOLINTNEXTLINE(bugprone-unsafe-functions): Python starts its children so
    if (vfork() == 0) {
        start();
        _exit(127);
    }
    wait(nullptr);
}

int main(int count, char** arguments) {
    if (count > 1) return runAsChild(arguments[1]);
    setenv("LD_PRELOAD", "libz.so.1 libm.so.6", 1);
    setenv("PATH", "/nowhere:", 1);
    char self[] = "./launcher";
    char* const name = self + 2;
    char word[] = "it's $HOME";
    char* const words[] = {self, word, nullptr};
    const int file = open(self, O_RDONLY);

    inChild([&] { execve(self, words, environ); });
    inChild([&] { execv(self, words); });
    inChild([&] { execvp(name, words); });
    inChild([&] { execvpe(name, words, environ); });
    inChild([&] { execl(self, self, word, nullptr); });
    inChild([&] { execlp(name, self, word, nullptr); });
    inChild([&] { execle(self, self, word, nullptr, environ); });
    inChild([&] { fexecve(file, words, environ); });
    inChild([&] { execveat(AT_FDCWD, name, words, environ, 0); });
    for (const auto spawn : {posix_spawn, posix_spawnp}) {
        pid_t child = 0;
        spawn(&child, name, nullptr, nullptr, words, environ);
        wait(nullptr);
    }
    const char* command = R"(./launcher "it's $0"; exit 3)";
    std::printf("system gives %d\n", std::system(command));
    std::FILE* pipe = popen(command, "r");
    for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) std::putchar(letter);
    std::printf("popen gives %d\n", pclose(pipe));
    const int status = execv("absent", words);
    std::printf("%d, %s; LD_PRELOAD is %s\n", status, std::strerror(errno), std::getenv("LD_PRELOAD"));
}
