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

enum { MAX_NUMBERS = 16, MAX_COMMAND_BYTES = 2048, MAX_REASON_BYTES = 1024 };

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

static void put_command(struct fields* out) {
    static char words[MAX_COMMAND_BYTES + 1];
    const long descriptor = syscall(SYS_openat, AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    const long length = syscall(SYS_read, descriptor, words, MAX_COMMAND_BYTES);
    syscall(SYS_close, descriptor);
    const char* end = words + (length > 0 ? length : 0);
    words[end - words] = '\0';
    uint64_t count = 0;
    for (const char* word = words; word < end; word += strlen(word) + 1) ++count;
    put_number(out, count);
    for (const char* word = words; word < end; word += strlen(word) + 1) put_text(out, word);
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
        APPEND_NUMBERS(0, LS_LOG_NODE_SEEN, (uint64_t)node, (uint64_t)nodes);
        return;
    }
}

static void open_log(void) {
    static unsigned char room[2 * MAX_COMMAND_BYTES];
    is_open = true;
    create_log_file(new_id());
    struct fields process = fields_in(room, sizeof room);
    put_command(&process);
    put_number(&process, (uint64_t)getppid());
    put_optional(&process, number_in_variable("RANK"));
    put_number(&process, is_forked);
    append_record(LS_PROCESS_STARTED, 0, fields_bytes(&process), process.size);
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

void log_fields(unsigned kind, struct fields* fields, const struct stack* stack) {
    log_bytes(kind, fields_bytes(fields), fields->failed ? LS_LOG_MAX_RECORD_BYTES : fields->size, stack);
    release_fields(fields);
}

void append_numbers(unsigned kind, const uint64_t* numbers, size_t count, uint32_t stack_slot) {
    unsigned char fields[MAX_NUMBERS * MAX_VARINT_BYTES];
    unsigned char* end = fields;
    for (size_t index = 0; index < count && index < MAX_NUMBERS; ++index) end = write_varint(end, numbers[index]);
    const size_t bytes = (size_t)(end - fields);
    if (!abridge_record(kind, fields, bytes)) append_record(kind, stack_slot, fields, bytes);
}

void log_numbers(unsigned kind, const uint64_t* numbers, size_t count, const struct stack* stack) {
    const int callers_errno = enter_log();
    if (callers_errno < 0) return;
    append_numbers(kind, numbers, count, stack ? slot_of_stack(stack) : 0);
    leave_log(callers_errno);
}

void log_record(unsigned kind, struct fields* fields) {
    struct stack callers;
    log_fields(kind, fields, capture_stack(&callers));
}

void log_missed(const char* why, uint64_t evidence, enum ls_extent extent, uint64_t seen, uint64_t missed) {
    unsigned char room[MAX_REASON_BYTES];
    struct fields gap = fields_in(room, sizeof room);
    put_text(&gap, why);
    put_number(&gap, evidence);
    put_number(&gap, extent);
    put_number(&gap, 0);
    put_number(&gap, seen);
    put_number(&gap, missed);
    log_fields(LS_EVIDENCE_MISSED, &gap, NULL);
}
