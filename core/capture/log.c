#include "core/capture/log.h"

#include "core/capture/log_detail.h"
#include "core/capture/stack_slots.h"
#include "core/capture/system.h"
#include "core/capture/unwind.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

enum { MAX_COMMAND_BYTES = 2048, MAX_REASON_BYTES = 1024 };

struct ls_log_control* log_control;
_Thread_local int own_work_depth;

static pthread_once_t started = PTHREAD_ONCE_INIT;
static bool has_started;
static ls_id last_inherited_id;

/* Stamping and appending under one lock keeps a log in the order of its times. */
static pthread_mutex_t log_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static bool is_open;
static bool is_forked;

/* Other libraries' handlers run between these, where the log is still the parent's. */
static void before_fork(void) {
    ++own_work_depth;
}

static void after_fork_in_parent(void) {
    --own_work_depth;
}

/* Another thread may have been halfway through a record, so nothing is kept. */
static void after_fork_in_child(void) {
    log_lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    forget_log_file();
    forget_held_samples();
    forget_stack_slots();
    is_open = false;
    is_forked = true;
    last_inherited_id = 2 * __atomic_load_n(&log_control->ids_taken, __ATOMIC_RELAXED);
    --own_work_depth;
}

static void start(void) {
    const int callers_errno = errno;
    const char* folder = secure_getenv(LS_LOG_FOLDER_VARIABLE);
    log_control = folder ? attach_to_recorder(folder) : NULL;
    if (log_control) pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    __atomic_store_n(&has_started, true, __ATOMIC_RELEASE);
    errno = callers_errno;
}

bool ls_is_recording(void) {
    if (!__atomic_load_n(&has_started, __ATOMIC_ACQUIRE)) {
        /* The dynamic loader allocates before there is an environment. */
        if (own_work_depth > 0 || !environ) return false;
        ++own_work_depth;
        pthread_once(&started, start);
        --own_work_depth;
    }
    return log_control && !__atomic_load_n(&log_control->stopped, __ATOMIC_RELAXED);
}

ls_id new_id(void) {
    return 2 * __atomic_add_fetch(&log_control->ids_taken, 1, __ATOMIC_RELAXED);
}

bool is_own(ls_id id) {
    return id > last_inherited_id || id % 2 == 1;
}

struct activity* thread_activity(void) {
    static _Thread_local struct activity activity = {.worker = LS_UNKNOWN, .sample = LS_UNKNOWN};
    return &activity;
}

/* Gives the number of words. */
static size_t read_command(const char** words, size_t room) {
    static char text[MAX_COMMAND_BYTES + 1];
    const long descriptor = syscall(SYS_openat, AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    const long length = syscall(SYS_read, descriptor, text, MAX_COMMAND_BYTES);
    syscall(SYS_close, descriptor);
    const char* end = text + (length > 0 ? length : 0);
    text[end - text] = '\0';
    size_t count = 0;
    for (const char* word = text; word < end && count < room; word += strlen(word) + 1) words[count++] = word;
    return count;
}

static long number_in_variable(const char* name) {
    const char* text = getenv(name);
    return text ? strtol(text, NULL, 10) : -1;
}

/* From what torchrun, and all that is built on it, or DeepSpeed tells its ranks. */
static void announce_node(void) {
    static const char* const variables[][2] = {{"GROUP_RANK", "GROUP_WORLD_SIZE"}, {"CROSS_RANK", "CROSS_SIZE"}};
    for (size_t launcher = 0; launcher < COUNT_OF(variables); ++launcher) {
        const long node = number_in_variable(variables[launcher][0]);
        const long nodes = number_in_variable(variables[launcher][1]);
        if (node < 0 || nodes <= node || nodes == 1) continue;
        APPEND_EVENT(0, node_seen, .node = (uint64_t)node, .nodes = (uint64_t)nodes);
        return;
    }
}

static void open_log(void) {
    static unsigned char room[2 * MAX_COMMAND_BYTES];
    is_open = true;
    create_log_file(new_id());
    if (log_control->reader != 0 && shares_recorders_numbers()) prctl(PR_SET_PTRACER, log_control->reader);
    struct fields process = fields_in(room, sizeof room);
    static const char* words[MAX_COMMAND_BYTES / 2];
    PUT_EVENT(&process, process_started, .command = {words, read_command(words, COUNT_OF(words))},
              .parent = (uint64_t)getppid(), .rank = if_known(number_in_variable("RANK")), .is_forked = is_forked);
    append_fields(&process, 0);
    if (!is_forked) announce_node();
}

int enter_log(void) {
    if (own_work_depth > 0 || !ls_is_recording()) return -1;
    const int callers_errno = errno;
    ++own_work_depth;
    pthread_mutex_lock(&log_lock);
    if (!is_open) open_log();
    return callers_errno < 0 ? 0 : callers_errno;
}

void leave_log(int callers_errno) {
    pthread_mutex_unlock(&log_lock);
    --own_work_depth;
    errno = callers_errno;
}

void announce_process(void) {
    const int callers_errno = enter_log();
    if (callers_errno >= 0) leave_log(callers_errno);
}

void forget_code(void) {
    const int callers_errno = enter_log();
    if (callers_errno < 0) return;
    forget_unwind_rules();
    forget_stack_slots();
    leave_log(callers_errno);
}

void log_bytes(unsigned kind, const void* fields, size_t bytes, const struct stack* stack) {
    const int callers_errno = enter_log();
    if (callers_errno < 0) return;
    if (!abridge_record(kind, fields, bytes)) append_record(kind, stack ? slot_of_stack(stack) : 0, fields, bytes);
    leave_log(callers_errno);
}

void log_fields(struct fields* fields, const struct stack* stack) {
    log_bytes(fields->kind, fields_bytes(fields), fields->failed ? LS_LOG_MAX_RECORD_BYTES : fields->size, stack);
    release_fields(fields);
}

bool append_fields(const struct fields* fields, uint32_t stack_slot) {
    return !fields->failed && (abridge_record(fields->kind, fields_bytes(fields), fields->size) ||
                               append_record(fields->kind, stack_slot, fields_bytes(fields), fields->size));
}

void log_missed(const char* why, uint64_t evidence, enum ls_extent extent, uint64_t seen, uint64_t missed) {
    unsigned char room[MAX_REASON_BYTES];
    struct fields gap = fields_in(room, sizeof room);
    PUT_EVENT(&gap, evidence_missed, .why = why, .evidence = evidence, .extent = extent, .seen = seen,
              .missed = missed);
    log_fields(&gap, NULL);
}
