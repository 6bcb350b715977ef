/* File calls: where each descriptor was opened, and which calls failed. The recorder keeps only the last of each, for
 * when descriptors run out or the program dies. */

/* Fortified headers define open() themselves. */
#undef _FORTIFY_SOURCE

#include "core/capture/log.h"
#include "core/capture/preload/next.h"
#include "core/capture/preload/sites.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_PATH_BYTES = 1024 };

/* Searches for modules, locales and debugging symbols fail all the time, even while a crash is being reported. */
static bool is_search_for_code(const char* path) {
    static const char* const folders[] = {"/usr/lib", "/usr/share/", "/lib", "/etc/", "/proc/", "/sys/"};
    static const char* const parts[] = {"-packages/", "/lib/python", "__pycache__", ".debug"};
    for (size_t index = 0; index < COUNT_OF(folders); ++index) {
        if (strncmp(path, folders[index], strlen(folders[index])) == 0) return true;
    }
    for (size_t index = 0; index < COUNT_OF(parts); ++index) {
        if (strstr(path, parts[index])) return true;
    }
    return false;
}

static bool is_worth_noting(const char* path) {
    return own_work_depth == 0 && ls_is_recording() && path && !is_search_for_code(path);
}

static void note_failure(const char* call, const char* path, int error) {
    if (error == EFAULT || !is_worth_noting(path)) return;
    unsigned char room[MAX_PATH_BYTES];
    struct fields fields = fields_in(room, sizeof room);
    PUT_EVENT(&fields, file_call_failed, .call = call, .path = path, .error = (uint64_t)error);
    struct stack callers;
    if (!fields.failed) log_fields(&fields, capture_stack(&callers));
}

static int note_status(const char* call, const char* path, int status) {
    if (status < 0) note_failure(call, path, errno);
    return status;
}

/* A path from another folder's descriptor would not lead to the file. */
static bool is_for_reading(int folder, const char* path, int flags) {
    return (flags & (O_ACCMODE | O_DIRECTORY | O_PATH)) == O_RDONLY && (folder == AT_FDCWD || path[0] == '/');
}

static int note_opening(int folder, const char* path, int flags, int descriptor) {
    if (note_status("open", path, descriptor) < 0 || !is_worth_noting(path)) return descriptor;
    unsigned char room[MAX_PATH_BYTES];
    struct fields fields = fields_in(room, sizeof room);
    PUT_EVENT(&fields, file_opened, .descriptor = (uint64_t)descriptor, .path = path,
              .is_for_reading = is_for_reading(folder, path, flags));
    struct site_stack stack = {0};
    const int callers_errno = fields.failed ? -1 : enter_log_from_here(&stack);
    if (callers_errno < 0) return descriptor;
    append_fields(&fields, stack.slot);
    leave_log(callers_errno);
    return descriptor;
}

#define TAKE_MODE(flags)                                                                                               \
    va_list rest;                                                                                                      \
    va_start(rest, flags);                                                                                             \
    const mode_t mode = ((flags) & O_CREAT) || ((flags) & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;          \
    va_end(rest)

#define DEFINE_OPENS(suffix)                                                                                           \
    EXPORTED int open##suffix(const char* path, int flags, ...) {                                                      \
        TAKE_MODE(flags);                                                                                              \
        return note_opening(AT_FDCWD, path, flags, NEXT(open##suffix)(path, flags, mode));                             \
    }                                                                                                                  \
    EXPORTED int openat##suffix(int folder, const char* path, int flags, ...) {                                        \
        TAKE_MODE(flags);                                                                                              \
        return note_opening(folder, path, flags, NEXT(openat##suffix)(folder, path, flags, mode));                     \
    }                                                                                                                  \
    EXPORTED int __open##suffix##_2(const char* path, int flags) {                                                     \
        return note_opening(AT_FDCWD, path, flags, NEXT(__open##suffix##_2)(path, flags));                             \
    }                                                                                                                  \
    EXPORTED FILE* fopen##suffix(const char* path, const char* mode) {                                                 \
        FILE* file = NEXT(fopen##suffix)(path, mode);                                                                  \
        note_opening(AT_FDCWD, path, mode[0] == 'r' ? O_RDONLY : O_WRONLY, file ? fileno(file) : -1);                  \
        return file;                                                                                                   \
    }

/* Programs that were built against a C library before 2.33 call __xstat, and newer ones stat. A newer library hides
 * the old name from dlsym, and an older one lacks the new. */
#define DEFINE_STATS(suffix)                                                                                           \
    EXPORTED int stat##suffix(const char* path, struct stat##suffix* status) {                                         \
        __typeof__(&stat##suffix) next = NEXT(stat##suffix);                                                           \
        return note_status("stat", path,                                                                               \
                           next ? next(path, status) : (int)syscall(SYS_newfstatat, AT_FDCWD, path, status, 0));       \
    }                                                                                                                  \
    EXPORTED int __xstat##suffix(int version, const char* path, struct stat##suffix* status) {                         \
        __typeof__(&__xstat##suffix) next = NEXT(__xstat##suffix);                                                     \
        return note_status("stat", path, next ? next(version, path, status) : NEXT(stat##suffix)(path, status));       \
    }

/* PyTorch reserves a shared segment's pages with this, so it is where a full mount shows. */
#define DEFINE_FALLOCATE(suffix)                                                                                       \
    EXPORTED int posix_fallocate##suffix(int descriptor, off##suffix##_t offset, off##suffix##_t bytes) {              \
        const int error = NEXT(posix_fallocate##suffix)(descriptor, offset, bytes);                                    \
        if (error == ENOSPC) note_full_file(descriptor);                                                               \
        return error;                                                                                                  \
    }

static void note_full_file(int descriptor) {
    char link[32];
    char path[MAX_PATH_BYTES / 2] = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (readlink(link, path, sizeof path - 1) > 0) note_failure("posix_fallocate", path, ENOSPC);
}

// NOLINTBEGIN(bugprone-reserved-identifier): the C library's names
DEFINE_OPENS()
DEFINE_OPENS(64)
DEFINE_STATS()
DEFINE_STATS(64)
DEFINE_FALLOCATE()
DEFINE_FALLOCATE(64)
// NOLINTEND(bugprone-reserved-identifier)

EXPORTED int access(const char* path, int mode) {
    return note_status("access", path, NEXT(access)(path, mode));
}

EXPORTED DIR* opendir(const char* path) {
    DIR* folder = NEXT(opendir)(path);
    if (!folder) note_failure("opendir", path, errno);
    return folder;
}
