#include "core/capture/log_file.h"

#include "core/capture/system.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <time.h>

enum {
    /* Files start small, as most processes of a shell script write a record or two. */
    FIRST_FILE_BYTES = 32 << 10,
    LAST_FILE_BYTES = 1 << 20,
    RETRY_NS = 1000000,
    POPULATE_FOR_WRITING = 23, /* MADV_POPULATE_WRITE, which older C libraries do not name. */
    CACHE_LINE_BYTES = 64
};

static char control_path[PATH_MAX];
static size_t folder_length;
static struct ls_log_control* control;

static struct {
    uint64_t id;
    uint64_t files_made;
    uint32_t task_offset;
    uint32_t process;
    struct ls_log_header* header; /* The start of the newest file. */
    size_t bytes;
    size_t end;
    int64_t failed_ns;
} file;

static _Thread_local uint32_t thread_id;

int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* Disk space is reserved first, since a write through a mapping onto a full disk is SIGBUS, and one past the limit on
 * file sizes is SIGXFSZ. No descriptor stays open, so the program may close or count its own as it likes. */
static void* map_file(const char* path, int flags, size_t bytes) {
    struct rlimit limit;
    const int descriptor = open(path, O_RDWR | O_CLOEXEC | flags, 0600);
    if (descriptor < 0) return NULL;
    void* mapping = MAP_FAILED;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes <= limit.rlim_cur &&
        posix_fallocate(descriptor, 0, (off_t)bytes) == 0)
        mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    return mapping == MAP_FAILED ? NULL : mapping;
}

bool is_recorder_gone(void) {
    const int descriptor = open(control_path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return errno == ENOENT;
    const bool gone = flock(descriptor, LOCK_SH | LOCK_NB) == 0;
    close(descriptor);
    return gone;
}

static void path_in_folder(char (*path)[PATH_MAX], const char* name) {
    snprintf(*path, sizeof *path, "%.*s/%s", (int)folder_length, control_path, name);
}

static bool is_recorders_machine(void) {
    char boot_id[sizeof control->boot_id] = "";
    const long descriptor = syscall(SYS_openat, AT_FDCWD, LS_BOOT_ID_PATH, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return true;
    syscall(SYS_read, descriptor, boot_id, sizeof boot_id - 1);
    syscall(SYS_close, descriptor);
    return control->boot_id[0] == '\0' || memcmp(boot_id, control->boot_id, sizeof boot_id) == 0;
}

struct ls_log_control* attach_to_recorder(const char* folder) {
    folder_length = strlen(folder);
    if (snprintf(control_path, sizeof control_path, "%s/" LS_LOG_CONTROL_FILE, folder) >= (int)sizeof control_path)
        return NULL;
    control = map_file(control_path, 0, sizeof *control);
    if (!control) return NULL;
    if (!is_recorders_machine()) {
        char path[PATH_MAX];
        path_in_folder(&path, LS_LOG_ELSEWHERE_FILE);
        const int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        if (descriptor >= 0) close(descriptor);
    } else if (!is_recorder_gone()) {
        return control;
    }
    unmap_pages(control, sizeof *control);
    return control = NULL;
}

void* map_new_file(const char* name, size_t bytes) {
    char path[PATH_MAX];
    path_in_folder(&path, name);
    return map_file(path, O_CREAT | O_EXCL, bytes);
}

void finish_new_file(const char* name, const char* final_name) {
    char path[PATH_MAX];
    char final_path[PATH_MAX];
    path_in_folder(&path, name);
    path_in_folder(&final_path, final_name ? final_name : "");
    if (!final_name || rename(path, final_path) != 0) unlink(path);
}

uint64_t backlog_bytes(void) {
    /* The recorder may remove a file before it is counted. */
    const uint64_t removed = __atomic_load_n(&control->backlog.removed_bytes, __ATOMIC_RELAXED);
    const uint64_t filled = __atomic_load_n(&control->backlog.filled_bytes, __ATOMIC_RELAXED);
    return filled > removed ? filled - removed : 0;
}

static bool stop_logging(uint32_t why) {
    uint32_t running = 0;
    __atomic_compare_exchange_n(&control->stopped, &running, why, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return false;
}

/* All processes stop together, since logs with holes in them would show faults that are not there. */
static bool may_add_file(void) {
    const struct ls_log_backlog* backlog = &control->backlog;
    while (!is_recorder_gone()) {
        if (__atomic_load_n(&control->stopped, __ATOMIC_RELAXED)) return false;
        const uint64_t bytes = backlog_bytes();
        if (!backlog->is_awaited) return bytes <= backlog->full_bytes || stop_logging(LS_LOG_BACKLOG_FULL);
        if (bytes <= backlog->crowded_bytes) return true;
        nanosleep(&(struct timespec){.tv_nsec = RETRY_NS}, NULL);
    }
    return stop_logging(LS_LOG_RECORDER_STOPPED);
}

static bool add_file(size_t record_bytes) {
    if (now_ns() - file.failed_ns < RETRY_NS) return false;
    const size_t usual = !file.header                       ? FIRST_FILE_BYTES
                         : file.bytes < LAST_FILE_BYTES / 2 ? 2 * file.bytes
                                                            : LAST_FILE_BYTES;
    const size_t bytes = sizeof *file.header + record_bytes > usual ? sizeof *file.header + record_bytes : usual;
    static char path[PATH_MAX + 64];
    snprintf(path, sizeof path, "%.*s/%" PRIu64 ".%" PRIu64 LS_LOG_EXTENSION, (int)folder_length, control_path, file.id,
             file.files_made);
    /* open() and close() are points where a cancelled thread would leave with the log's lock. */
    int cancellation = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    struct ls_log_header* header = may_add_file() ? map_file(path, O_CREAT, bytes) : NULL;
    pthread_setcancelstate(cancellation, NULL);
    if (!header) {
        file.failed_ns = now_ns();
        return false;
    }
    /* A busy log will fill the file, and one call costs a third of a fault for each page. Before Linux 5.14 it fails.
     */
    if (bytes >= LAST_FILE_BYTES) madvise(header, bytes, POPULATE_FOR_WRITING);
    if (file.header) {
        __atomic_store_n(&file.header->filled_bytes, file.bytes, __ATOMIC_RELEASE);
        __atomic_add_fetch(&control->backlog.filled_bytes, file.bytes, __ATOMIC_RELAXED);
    }
    unmap_pages(file.header, file.bytes);
    ++file.files_made;
    file.header = header;
    file.bytes = bytes;
    file.end = sizeof *header;
    return true;
}

static uint32_t offset_of_namespace(void) {
    enum { FOREIGN_NAMESPACES = 509 };
    /* The C library's stat() is newer than some that a child may run on. */
    char name[48] = "";
    syscall(SYS_readlinkat, AT_FDCWD, LS_PID_NAMESPACE_PATH, name, sizeof name - 1);
    uint64_t inode = 0;
    for (const char* letter = name; *letter; ++letter) {
        if (*letter >= '0' && *letter <= '9') inode = 10 * inode + (uint64_t)(*letter - '0');
    }
    return inode == control->pid_namespace ? 0 : (uint32_t)(1 + inode % FOREIGN_NAMESPACES) * LS_LOG_FOREIGN_TASKS;
}

void create_log_file(uint64_t id) {
    file.id = id;
    file.task_offset = offset_of_namespace();
    file.process = (uint32_t)getpid() + file.task_offset;
    add_file(0);
}

bool shares_recorders_numbers(void) {
    return file.task_offset == 0;
}

void forget_log_file(void) {
    unmap_pages(file.header, file.bytes);
    memset(&file, 0, sizeof file);
    thread_id = 0;
}

bool append_record(unsigned kind, uint32_t stack_slot, const void* fields, size_t bytes) {
    const size_t size = sizeof(struct ls_record_header) + bytes;
    if (!file.header) return false;
    if (size > LS_LOG_MAX_RECORD_BYTES || (file.end + size > file.bytes && !add_file(size))) {
        if (!control->stopped) ++file.header->lost_records;
        return false;
    }
    if (thread_id == 0) thread_id = (uint32_t)syscall(SYS_gettid) + file.task_offset;
    const struct ls_record_header header = {.size = (uint32_t)size,
                                            .kind = (uint16_t)kind,
                                            .process = file.process,
                                            .thread = thread_id,
                                            .stack = stack_slot,
                                            .time_ns = now_ns()};
    unsigned char* place = (unsigned char*)file.header + file.end;
    memcpy(place, &header, sizeof header);
    if (bytes > 0) memcpy(place + sizeof header, fields, bytes);
    /* Otherwise the next record's lock is not released until its memory has arrived. */
    __builtin_prefetch(place + size + CACHE_LINE_BYTES, 1);
    file.end += size;
    __atomic_store_n(&file.header->record_bytes, file.end - sizeof *file.header, __ATOMIC_RELEASE);
    return true;
}
