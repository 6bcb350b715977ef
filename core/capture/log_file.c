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
    /* Windows start small, as most processes of a shell script write a record or two. */
    FIRST_WINDOW_BYTES = 64 << 10,
    LAST_WINDOW_BYTES = 1 << 20,
    RETRY_NS = 1000000,
    POPULATE_FOR_WRITING = 23, /* MADV_POPULATE_WRITE, which older C libraries do not name. */
    CACHE_LINE_BYTES = 64
};

static char control_path[PATH_MAX];
static size_t folder_length;
static struct ls_log_control* control;

static struct {
    char path[PATH_MAX + 32];
    uint32_t process;
    struct ls_log_header* header;
    unsigned char* window; /* The part of the file that holds `end`. */
    uint64_t window_start;
    size_t window_bytes;
    uint64_t end;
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
static void* map_part(const char* path, int flags, uint64_t offset, size_t bytes) {
    struct rlimit limit;
    const int descriptor = open(path, O_RDWR | O_CLOEXEC | flags, 0600);
    if (descriptor < 0) return NULL;
    void* mapping = MAP_FAILED;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + bytes <= limit.rlim_cur &&
        posix_fallocate(descriptor, (off_t)offset, (off_t)bytes) == 0)
        mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)offset);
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

struct ls_log_control* attach_to_recorder(const char* folder) {
    folder_length = strlen(folder);
    if (snprintf(control_path, sizeof control_path, "%s/" LS_LOG_CONTROL_FILE, folder) >= (int)sizeof control_path ||
        is_recorder_gone())
        return NULL;
    control = map_part(control_path, 0, 0, sizeof *control);
    return control;
}

static void path_in_folder(char (*path)[PATH_MAX], const char* name) {
    snprintf(*path, sizeof *path, "%.*s/%s", (int)folder_length, control_path, name);
}

void* map_new_file(const char* name, size_t bytes) {
    char path[PATH_MAX];
    path_in_folder(&path, name);
    return map_part(path, O_CREAT | O_EXCL, 0, bytes);
}

void finish_new_file(const char* name, const char* final_name) {
    char path[PATH_MAX];
    char final_path[PATH_MAX];
    path_in_folder(&path, name);
    path_in_folder(&final_path, final_name ? final_name : "");
    if (!final_name || rename(path, final_path) != 0) unlink(path);
}

void create_log_file(uint64_t id) {
    snprintf(file.path, sizeof file.path, "%.*s/%" PRIu64 LS_LOG_EXTENSION, (int)folder_length, control_path, id);
    file.process = (uint32_t)getpid();
    file.header = map_part(file.path, O_CREAT | O_EXCL, 0, sizeof *file.header);
    file.end = sizeof *file.header;
}

void forget_log_file(void) {
    unmap_pages(file.header, sizeof *file.header);
    unmap_pages(file.window, file.window_bytes);
    memset(&file, 0, sizeof file);
    thread_id = 0;
}

static bool move_window(size_t needed) {
    if (!file.header || now_ns() - file.failed_ns < RETRY_NS) return false;
    /* open() and close() are points where a cancelled thread would leave with the log's lock. */
    int cancellation = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    const uint64_t start = file.end - file.end % FIRST_WINDOW_BYTES;
    const size_t usual = start < LAST_WINDOW_BYTES ? start + FIRST_WINDOW_BYTES : LAST_WINDOW_BYTES;
    const size_t bytes = file.end - start + needed > usual ? needed + usual : usual;
    unsigned char* window = NULL;
    if (is_recorder_gone()) {
        __atomic_store_n(&control->stopped, 1, __ATOMIC_RELAXED);
        unlink(file.path);
    } else {
        window = map_part(file.path, 0, start, bytes);
    }
    pthread_setcancelstate(cancellation, NULL);
    if (!window) {
        file.failed_ns = now_ns();
        return false;
    }
    /* A busy log will fill the window, and one call costs a third of a fault for each page. Before Linux 5.14 it fails.
     */
    if (start >= LAST_WINDOW_BYTES) madvise(window, bytes, POPULATE_FOR_WRITING);
    unmap_pages(file.window, file.window_bytes);
    file.window = window;
    file.window_start = start;
    file.window_bytes = bytes;
    return true;
}

void count_lost_record(void) {
    if (file.header) ++file.header->lost_records;
}

bool append_record(unsigned kind, uint32_t stack_slot, const void* fields, size_t bytes) {
    const size_t size = sizeof(struct ls_record_header) + bytes;
    if (size > LS_LOG_MAX_RECORD_BYTES ||
        (file.end + size > file.window_start + file.window_bytes && !move_window(size))) {
        count_lost_record();
        return false;
    }
    if (thread_id == 0) thread_id = (uint32_t)syscall(SYS_gettid);
    const struct ls_record_header header = {.size = (uint32_t)size,
                                            .kind = (uint16_t)kind,
                                            .process = file.process,
                                            .thread = thread_id,
                                            .stack = stack_slot,
                                            .time_ns = now_ns()};
    unsigned char* place = file.window + (file.end - file.window_start);
    memcpy(place, &header, sizeof header);
    if (bytes > 0) memcpy(place + sizeof header, fields, bytes);
    /* Otherwise the next record's lock is not released until its memory has arrived. */
    __builtin_prefetch(place + size + CACHE_LINE_BYTES, 1);
    file.end += size;
    __atomic_store_n(&file.header->record_bytes, file.end - sizeof *file.header, __ATOMIC_RELEASE);
    return true;
}
