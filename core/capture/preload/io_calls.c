/* The calls that hand the program's buffers to the kernel, which answers a guarded one with EFAULT rather than a fault.
 * So its guard is opened first. On a socket with a timeout they are also ended by a probe; see probes.h. */

/* Fortified headers define read() themselves. */
#undef _FORTIFY_SOURCE

#include "core/capture/preload/guards.h"
#include "core/capture/preload/next.h"
#include "core/capture/preload/probes.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/uio.h>

#undef fread_unlocked
#undef fwrite_unlocked

/* What the kernel does to a buffer. */
enum { READS, FILLS };

static void open_parts(const struct iovec* parts, size_t count, bool is_write) {
    for (size_t part = 0; parts && count <= IOV_MAX && part < count; ++part)
        open_guard_for_kernel(parts[part].iov_base, parts[part].iov_len, is_write);
}

static void open_message(const struct msghdr* message, bool is_write) {
    if (message) open_parts(message->msg_iov, message->msg_iovlen, is_write);
}

#define BUFFER(use) open_guard_for_kernel(data, bytes, use)
#define ITEMS(use) open_guard_for_kernel(data, each* count, use)
#define PARTS(use) open_parts(parts, (size_t)count, use)
#define MESSAGE(use) open_message(message, use)

#define DEFINE_IO(type, name, opening, parameters, arguments)                                                          \
    EXPORTED type name parameters;                                                                                     \
    LOOK_UP_EARLY(name)                                                                                                \
    type name parameters {                                                                                             \
        if (has_guards()) opening;                                                                                     \
        if (!next_##name()) return fail_as_missing();                                                                  \
        RETURN_RESUMING(next_##name() arguments, (void)0)                                                              \
    }

/* A stream passes a large buffer straight on. */
#define DEFINE_STREAM_IO(name, opening, parameters, arguments)                                                         \
    EXPORTED size_t name parameters {                                                                                  \
        if (has_guards()) opening;                                                                                     \
        return NEXT(name) arguments;                                                                                   \
    }

// clang-format off
#define DEFINE_IO_AT_OFFSET(suffix)                                                                                    \
    DEFINE_IO(ssize_t, pread##suffix, BUFFER(FILLS), (int file, void* data, size_t bytes, off_t at),                   \
              (file, data, bytes, at))                                                                                 \
    DEFINE_IO(ssize_t, __pread##suffix##_chk, BUFFER(FILLS),                                                           \
              (int file, void* data, size_t bytes, off_t at, size_t room), (file, data, bytes, at, room))              \
    DEFINE_IO(ssize_t, pwrite##suffix, BUFFER(READS), (int file, const void* data, size_t bytes, off_t at),            \
              (file, data, bytes, at))                                                                                 \
    DEFINE_IO(ssize_t, preadv##suffix, PARTS(FILLS), (int file, const struct iovec* parts, int count, off_t at),       \
              (file, parts, count, at))                                                                                \
    DEFINE_IO(ssize_t, pwritev##suffix, PARTS(READS), (int file, const struct iovec* parts, int count, off_t at),      \
              (file, parts, count, at))

#define DEFINE_IO_WITH_FLAGS(name, use)                                                                                \
    DEFINE_IO(ssize_t, name, PARTS(use), (int file, const struct iovec* parts, int count, off_t at, int flags),        \
              (file, parts, count, at, flags))

// NOLINTBEGIN(bugprone-reserved-identifier): the C library's names
DEFINE_IO(ssize_t, read, BUFFER(FILLS), (int file, void* data, size_t bytes), (file, data, bytes))
DEFINE_IO(ssize_t, __read_chk, BUFFER(FILLS), (int file, void* data, size_t bytes, size_t room),
          (file, data, bytes, room))
DEFINE_IO(ssize_t, write, BUFFER(READS), (int file, const void* data, size_t bytes), (file, data, bytes))
DEFINE_IO(ssize_t, readv, PARTS(FILLS), (int file, const struct iovec* parts, int count), (file, parts, count))
DEFINE_IO(ssize_t, writev, PARTS(READS), (int file, const struct iovec* parts, int count), (file, parts, count))
DEFINE_IO_AT_OFFSET()
DEFINE_IO_AT_OFFSET(64)
DEFINE_IO_WITH_FLAGS(preadv2, FILLS)
DEFINE_IO_WITH_FLAGS(preadv64v2, FILLS)
DEFINE_IO_WITH_FLAGS(pwritev2, READS)
DEFINE_IO_WITH_FLAGS(pwritev64v2, READS)

DEFINE_IO(ssize_t, recv, BUFFER(FILLS), (int file, void* data, size_t bytes, int flags), (file, data, bytes, flags))
DEFINE_IO(ssize_t, __recv_chk, BUFFER(FILLS), (int file, void* data, size_t bytes, size_t room, int flags),
          (file, data, bytes, room, flags))
DEFINE_IO(ssize_t, recvfrom, BUFFER(FILLS),
          (int file, void* data, size_t bytes, int flags, __SOCKADDR_ARG from, socklen_t* length),
          (file, data, bytes, flags, from, length))
DEFINE_IO(ssize_t, recvmsg, MESSAGE(FILLS), (int file, struct msghdr* message, int flags), (file, message, flags))
DEFINE_IO(ssize_t, send, BUFFER(READS), (int file, const void* data, size_t bytes, int flags),
          (file, data, bytes, flags))
DEFINE_IO(ssize_t, sendto, BUFFER(READS),
          (int file, const void* data, size_t bytes, int flags, __CONST_SOCKADDR_ARG to, socklen_t length),
          (file, data, bytes, flags, to, length))
DEFINE_IO(ssize_t, sendmsg, MESSAGE(READS), (int file, const struct msghdr* message, int flags), (file, message, flags))

DEFINE_IO(ssize_t, getrandom, BUFFER(FILLS), (void* data, size_t bytes, unsigned flags), (data, bytes, flags))
DEFINE_IO(int, mlock, BUFFER(READS), (const void* data, size_t bytes), (data, bytes))

DEFINE_STREAM_IO(fread, ITEMS(FILLS), (void* data, size_t each, size_t count, FILE* file), (data, each, count, file))
DEFINE_STREAM_IO(fread_unlocked, ITEMS(FILLS), (void* data, size_t each, size_t count, FILE* file),
                 (data, each, count, file))
DEFINE_STREAM_IO(__fread_chk, ITEMS(FILLS), (void* data, size_t room, size_t each, size_t count, FILE* file),
                 (data, room, each, count, file))
DEFINE_STREAM_IO(fwrite, ITEMS(READS), (const void* data, size_t each, size_t count, FILE* file),
                 (data, each, count, file))
DEFINE_STREAM_IO(fwrite_unlocked, ITEMS(READS), (const void* data, size_t each, size_t count, FILE* file),
                 (data, each, count, file))
// NOLINTEND(bugprone-reserved-identifier)
// clang-format on

/* Only there are tensors guarded. */
#ifdef __x86_64__

static void open_buffers_of(long number, const long* words) {
    const bool fills = number == SYS_read || number == SYS_pread64 || number == SYS_recvfrom || number == SYS_readv ||
                       number == SYS_preadv || number == SYS_recvmsg;
    switch (number) {
    case SYS_read:
    case SYS_pread64:
    case SYS_recvfrom:
    case SYS_write:
    case SYS_pwrite64:
    case SYS_sendto: open_guard_for_kernel((void*)words[1], (size_t)words[2], fills); break;
    case SYS_readv:
    case SYS_preadv:
    case SYS_writev:
    case SYS_pwritev: open_parts((void*)words[1], (unsigned)words[2], fills); break;
    case SYS_recvmsg:
    case SYS_sendmsg: open_message((void*)words[1], fills); break;
    case SYS_getrandom: open_guard_for_kernel((void*)words[0], (size_t)words[1], FILLS); break;
    default: break;
    }
}

/* Allocators call syscall() as they start, when dlsym could not allocate. Until it can, this stands in. */
static long call_kernel(long number, const long* words) {
    register long fourth __asm__("r10") = words[3];
    register long fifth __asm__("r8") = words[4];
    register long sixth __asm__("r9") = words[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(words[0]), "S"(words[1]), "d"(words[2]), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    if (number >= 0 || number < -4095) return number;
    errno = (int)-number;
    return -1;
}

static long (*next_syscall)(long, ...);

__attribute__((constructor)) static void look_up_syscall(void) {
    next_syscall = NEXT(syscall);
}

EXPORTED long syscall(long number, ...) {
    long words[6];
    va_list rest;
    va_start(rest, number);
    for (size_t word = 0; word < COUNT_OF(words); ++word) words[word] = va_arg(rest, long);
    va_end(rest);
    if (has_guards()) open_buffers_of(number, words);
    if (!next_syscall) return call_kernel(number, words);
    return next_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

#endif
