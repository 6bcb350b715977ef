#include "core/capture/log.h"

#include "core/capture/modules.h"
#include "core/wire/log.h"

#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { WINDOW_BYTES = 1 << 20, MAX_FRAMES = 64 };

static pthread_once_t started = PTHREAD_ONCE_INIT;
static char folder[PATH_MAX - 32];
static uint64_t* last_id; /* Null unless the program is being recorded. */
static ls_id last_inherited_id;

/* Stamping and appending under one lock keeps a log in the order of its times. */
static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    bool opened;
    bool broken;
    char path[PATH_MAX];
    uint32_t process;
    struct ls_log_header* header;
    unsigned char* window; /* The part of the file that holds `end`. */
    uint64_t end;
} file;

static _Thread_local uint32_t thread_id;

/* Disk space is reserved first, since a write through a mapping onto a full disk is SIGBUS. No descriptor stays open,
 * so the program may close or count its own as it likes. */
static void* map_part(const char* path, int flags, uint64_t offset, size_t bytes) {
    const int descriptor = open(path, O_RDWR | O_CLOEXEC | flags, 0600);
    if (descriptor < 0) return NULL;
    void* mapping = posix_fallocate(descriptor, (off_t)offset, (off_t)bytes) == 0
                        ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)offset)
                        : MAP_FAILED;
    close(descriptor);
    return mapping == MAP_FAILED ? NULL : mapping;
}

static void lock_for_fork(void) {
    pthread_mutex_lock(&log_lock);
}

static void unlock_after_fork(void) {
    pthread_mutex_unlock(&log_lock);
}

static void restart_in_child(void) {
    if (file.header) munmap(file.header, sizeof *file.header);
    if (file.window) munmap(file.window, WINDOW_BYTES);
    memset(&file, 0, sizeof file);
    thread_id = 0;
    last_inherited_id = __atomic_load_n(last_id, __ATOMIC_RELAXED);
    forget_modules();
    unlock_after_fork();
}

static void start(void) {
    const char* chosen = secure_getenv(LS_LOG_FOLDER_VARIABLE);
    if (!chosen || snprintf(folder, sizeof folder, "%s", chosen) >= (int)sizeof folder) return;
    const int callers_errno = errno;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" LS_LOG_ID_FILE, folder);
    last_id = map_part(path, 0, 0, sizeof *last_id);
    if (last_id) pthread_atfork(lock_for_fork, unlock_after_fork, restart_in_child);
    errno = callers_errno;
}

bool ls_is_recording(void) {
    pthread_once(&started, start);
    return last_id != NULL;
}

ls_id new_id(void) {
    return __atomic_add_fetch(last_id, 1, __ATOMIC_RELAXED);
}

bool is_own(ls_id id) {
    return id > last_inherited_id;
}

int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

struct activity* thread_activity(void) {
    static _Thread_local struct activity activity = {.worker = LS_UNKNOWN, .sample = LS_UNKNOWN};
    return &activity;
}

static void write_bytes(const void* bytes, size_t count) {
    for (const unsigned char* next = bytes; count > 0 && !file.broken;) {
        const size_t offset = file.end % WINDOW_BYTES;
        if (offset == 0 || !file.window) {
            if (file.window) munmap(file.window, WINDOW_BYTES);
            file.window = map_part(file.path, 0, file.end - offset, WINDOW_BYTES);
            file.broken = !file.window;
            if (file.broken) return;
        }
        const size_t taken = count < WINDOW_BYTES - offset ? count : WINDOW_BYTES - offset;
        memcpy(file.window + offset, next, taken);
        next += taken;
        count -= taken;
        file.end += taken;
    }
}

static void append(unsigned kind, struct fields* fields) {
    if (thread_id == 0) thread_id = (uint32_t)gettid();
    const struct ls_record_header header = {.size = (uint32_t)(sizeof header + fields->size),
                                            .kind = (uint16_t)kind,
                                            .process = file.process,
                                            .thread = thread_id,
                                            .time_ns = now_ns()};
    if (!fields->failed) {
        write_bytes(&header, sizeof header);
        write_bytes(fields_bytes(fields), fields->size);
    }
    if (!fields->failed && !file.broken)
        __atomic_store_n(&file.header->record_bytes, file.end - sizeof *file.header, __ATOMIC_RELEASE);
    else if (file.header && kind < LS_FIRST_LOG_ONLY_KIND)
        ++file.header->lost_records;
    release_fields(fields);
}

static void open_log(void) {
    snprintf(file.path, sizeof file.path, "%s/%" PRIu64 LS_LOG_EXTENSION, folder, new_id());
    file.opened = true;
    file.process = (uint32_t)getpid();
    file.header = map_part(file.path, O_CREAT | O_EXCL, 0, sizeof *file.header);
    file.broken = !file.header;
    file.end = sizeof *file.header;

    struct fields process = {0};
    put_number(&process, 1);
    put_text(&process, program_invocation_name);
    put_number(&process, (uint64_t)getppid());
    append(LS_PROCESS_STARTED, &process);
}

static void append_module(const char* path, uintptr_t load_bias) {
    struct fields module = {0};
    put_text(&module, path);
    put_number(&module, load_bias);
    append(LS_LOG_MODULE, &module);
}

static void append_stack(void* const* addresses, size_t count) {
    announce_modules_of(addresses, count, append_module);
    const size_t own = count_own_frames(addresses, count);
    struct fields stack = {0};
    put_number(&stack, count - own);
    for (size_t frame = own; frame < count; ++frame) put_number(&stack, (uintptr_t)addresses[frame]);
    append(LS_LOG_STACK, &stack);
}

void log_record(unsigned kind, struct fields* fields) {
    const int callers_errno = errno;
    /* open() and close() are points where a cancelled thread would leave with the lock. */
    int cancellation = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    void* addresses[MAX_FRAMES];
    const int count = backtrace(addresses, MAX_FRAMES);

    pthread_mutex_lock(&log_lock);
    if (!file.opened) open_log();
    append_stack(addresses, (size_t)count);
    append(kind, fields);
    pthread_mutex_unlock(&log_lock);

    pthread_setcancelstate(cancellation, NULL);
    errno = callers_errno;
}

void log_numbers(unsigned kind, const uint64_t* numbers, size_t count) {
    struct fields fields = {0};
    for (size_t index = 0; index < count; ++index) put_number(&fields, numbers[index]);
    log_record(kind, &fields);
}
