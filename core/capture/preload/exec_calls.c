/* The calls that start programs. The C library's own versions do not go through one another, so each is defined. */

#include "core/capture/log.h"
#include "core/capture/preload/launches.h"
#include "core/capture/preload/next.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ARGUMENT_BYTES = 128 << 10 }; /* The kernel's limit. */

/* Declares `mended`, the environment to start it with. That is on the stack, since the child of a vfork may not
 * allocate. */
#define MEND_ENVIRONMENT(...)                                                                                          \
    const struct launch launch = {__VA_ARGS__};                                                                        \
    const enum preloading preloading = prepare_launch(&launch);                                                        \
    const size_t room_needed = room_for_preloading(launch.environment, preloading);                                    \
    char* room[room_needed + 1];                                                                                       \
    char* const* mended = room_needed ? with_preloading(launch.environment, preloading, room) : launch.environment

LOOK_UP_EARLY(execve)
LOOK_UP_EARLY(execvpe)
LOOK_UP_EARLY(fexecve)

EXPORTED int execve(const char* path, char* const* words, char* const* environment) {
    MEND_ENVIRONMENT(path, words, environment);
    return next_execve()(path, words, mended);
}

EXPORTED int execvpe(const char* name, char* const* words, char* const* environment) {
    MEND_ENVIRONMENT(name, words, environment, .searches_path = true);
    return next_execvpe()(name, words, mended);
}

EXPORTED int execv(const char* path, char* const* words) {
    return execve(path, words, environ);
}

EXPORTED int execvp(const char* name, char* const* words) {
    return execvpe(name, words, environ);
}

/* Null if it has no path that fits. */
static const char* path_from(int folder, const char* path, char (*room)[PATH_MAX]) {
    if (folder == AT_FDCWD || path[0] == '/') return path;
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", folder);
    const ssize_t length = readlink(link, *room, sizeof *room);
    if (length <= 0 || (size_t)length + strlen(path) + 2 > sizeof *room) return NULL;
    stpcpy(stpcpy(*room + length, *path ? "/" : ""), path);
    return *room;
}

EXPORTED int fexecve(int descriptor, char* const* words, char* const* environment) {
    char path[PATH_MAX];
    MEND_ENVIRONMENT(path_from(descriptor, "", &path), words, environment);
    return next_fexecve()(descriptor, words, mended);
}

EXPORTED int execveat(int folder, const char* name, char* const* words, char* const* environment, int flags) {
    char path[PATH_MAX];
    MEND_ENVIRONMENT(path_from(folder, name, &path), words, environment);
    return (int)syscall(SYS_execveat, folder, name, words, mended, flags);
}

static size_t count_of_words(const char* first, va_list rest) {
    size_t count = 0;
    for (const char* word = first; word; word = va_arg(rest, const char*)) ++count;
    return count;
}

#define DEFINE_EXEC_OF_LIST(name, call, environment)                                                                   \
    EXPORTED int name(const char* path, const char* first, ...) {                                                      \
        va_list rest;                                                                                                  \
        va_start(rest, first);                                                                                         \
        const size_t count = count_of_words(first, rest);                                                              \
        va_end(rest);                                                                                                  \
        char* words[count + 1];                                                                                        \
        words[0] = (char*)first;                                                                                       \
        va_start(rest, first);                                                                                         \
        for (size_t index = 1; index <= count; ++index) words[index] = va_arg(rest, char*);                            \
        char* const* given = (environment);                                                                            \
        va_end(rest);                                                                                                  \
        return call(path, words, given);                                                                               \
    }

DEFINE_EXEC_OF_LIST(execl, execve, environ)
DEFINE_EXEC_OF_LIST(execlp, execvpe, environ)
DEFINE_EXEC_OF_LIST(execle, execve, va_arg(rest, char* const*))

/* Before glibc 2.36, dlsym gives x86-64's oldest version, which hands a file that cannot be run to the shell. */
static any_function find_spawn(const char* name) {
    const any_function found = find_next(name);
#ifdef __x86_64__
    if ((uintptr_t)found == (uintptr_t)dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5"))
        return (any_function)(uintptr_t)dlvsym(RTLD_NEXT, name, "GLIBC_2.15");
#endif
    return found;
}

#define DEFINE_SPAWN(name, searches)                                                                                   \
    EXPORTED int name(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,                       \
                      const posix_spawnattr_t* attributes, char* const* words, char* const* environment) {             \
        MEND_ENVIRONMENT(path, words, environment, .searches_path = (searches), .makes_process = true);                \
        return LOOKED_UP_ONCE(name, find_spawn(#name))(child, path, actions, attributes, words, mended);               \
    }

DEFINE_SPAWN(posix_spawn, false)
DEFINE_SPAWN(posix_spawnp, true)

static char* put_quoted(char* end, const char* text) {
    *end++ = '\'';
    for (; *text; ++text) end = *text == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, text, 1);
    return stpcpy(end, "'");
}

/* system and popen take `environ` as it is, which other threads are using. So where that lacks this library, their
 * shell is told to start another that has it. Null where the command will do. The caller frees it. */
static char* mended_command(const char* command) {
    if (!command) return NULL;
    MEND_ENVIRONMENT("/bin/sh", (char*[]){"sh", "-c", (char*)command, NULL}, environ, .makes_process = true);
    if (preloading != PRELOAD_FIRST || room_needed == 0) return NULL;
    const char* list = value_in(mended, "LD_PRELOAD");
    ++own_work_depth;
    char* text = malloc(4 * (strlen(list) + strlen(command)) + 64);
    --own_work_depth;
    if (!text) return NULL;
    char* end = put_quoted(stpcpy(text, "export LD_PRELOAD="), list);
    end = stpcpy(put_quoted(stpcpy(end, "; exec /bin/sh -c "), command), " sh");
    if (end - text < MAX_ARGUMENT_BYTES) return text;
    free(text);
    return NULL;
}

EXPORTED int system(const char* command) {
    char* mended = mended_command(command);
    const int status = NEXT(system)(mended ? mended : command);
    free(mended);
    return status;
}

EXPORTED FILE* popen(const char* command, const char* mode) {
    char* mended = mended_command(command);
    FILE* pipe = NEXT(popen)(mended ? mended : command, mode);
    free(mended);
    return pipe;
}
