/* How a recorded process hands its events to the recorder.
 *
 * The recorder makes a folder holding the control file, keeps that file locked, and names the folder in the
 * environment. Each process adds one log there, as a series of files named ID.0.log, ID.1.log and so on, which the
 * recorder removes as it reads them. Each holds a ls_log_header, then records as in records.h. All are written through
 * shared mappings, so whatever is committed survives a crash or SIGKILL.
 *
 * In a log, a header's `stack` is the slot of an earlier StackStored. Ids that a process takes are even. An odd one in
 * the place of a block stands for whichever block holds the address `id >> 1`. */
#ifndef LOADERSCOPE_WIRE_LOG_H
#define LOADERSCOPE_WIRE_LOG_H

#include "core/base/wire/pause_control.h"
#include "core/base/wire/records.h"

#define LS_LOG_FOLDER_VARIABLE "LOADERSCOPE_LOG_FOLDER"
/* The installed Python packages that are the user's own, with commas between them. The user may set it. */
#define LS_OWN_PACKAGES_VARIABLE "LOADERSCOPE_OWN_PACKAGES"
#define LS_LOG_CONTROL_FILE "control"
#define LS_LOG_EXTENSION ".log"
/* A process on another machine, which shares the folder but not the clock, leaves this empty file and logs nothing. */
#define LS_LOG_ELSEWHERE_FILE "elsewhere"
#define LS_BOOT_ID_PATH "/proc/sys/kernel/random/boot_id"
#define LS_PID_NAMESPACE_PATH "/proc/self/ns/pid"
/* Marks a stack entry as the token of a FrameNamed, rather than a return address. */
#define LS_LOG_NAMED_FRAME (UINT64_C(1) << 63)

enum {
    /* Declared by the recorder. */
    LS_LOG_HOST_SPACE = 1,
    LS_LOG_SHARED_SPACE = 3,

    LS_LOG_MAX_RECORD_BYTES = 16 << 20,
    LS_LOG_THREADS = 256,
    LS_LOG_STACK_SLOTS = 1 << 16,
    /* Linux's ids of processes and threads are below this. Those of another PID namespace are raised by a multiple of
     * it, so that they are never taken for ours. */
    LS_LOG_FOREIGN_TASKS = 1 << 22,
    /* The value of a queued SIGURG that asks the thread for a ThreadProbed. */
    LS_LOG_PROBE_VALUE = 0x4c535052
};

/* Why nothing more is to be logged. */
enum ls_log_stop { LS_LOG_RECORDER_STOPPED = 1, LS_LOG_BACKLOG_FULL };

/* The full files that the recorder has yet to read. As they pile up, processes give up detail. */
struct ls_log_backlog {
    uint64_t filled_bytes; /* Ever, like `removed_bytes`. */
    uint64_t removed_bytes;
    uint64_t terse_bytes;   /* From this backlog on, batches are logged without their stages. */
    uint64_t crowded_bytes; /* From this one on, new heap blocks are not logged. */
    uint64_t full_bytes;    /* At this one, the recording stops. */
    uint64_t is_awaited;    /* If set, a process rather waits for a crowded backlog to shrink, and gives up nothing. */
    uint64_t terse_batches;
    uint64_t skipped_blocks;
};

/* A Python thread that loads or takes batches. It takes an entry whose `thread` is 0, and sets `process` last. The
 * recorder clears the entries of threads that have ended. */
struct ls_log_thread {
    uint32_t thread;
    uint32_t process;
    uint32_t python_minor;
    uint64_t python_state; /* These three are addresses: of its PyThreadState, PyCode_Type and _PyRuntime. */
    uint64_t python_code_type;
    uint64_t python_runtime;
    uint64_t batch; /* 0 between batches. */
    uint64_t loader;
    uint64_t number;
    int64_t worker; /* Negative if there is none, like `sample`. */
    int64_t sample;
    char stage[64];
};

struct ls_log_control {
    uint64_t ids_taken; /* All processes count in it, so their ids never collide. */
    uint64_t smallest_block_bytes;
    uint32_t guards_aliases;
    uint32_t stopped; /* 0, or an ls_log_stop. */
    char boot_id[40]; /* The recorder's, like `pid_namespace`, which is an inode. */
    uint64_t pid_namespace;
    uint64_t reader; /* The recorder's process, if it is no ancestor of the program and so needs leave to read it. */
    struct ls_log_backlog backlog;
    struct ls_pause_control pausing;
    uint64_t workers_growth_bytes; /* The most that the recorder has seen the workers of one process grow by. */
    uint64_t stacks_asked;         /* `loaderscope where` raises it. */
    struct ls_log_thread threads[LS_LOG_THREADS];
};

struct ls_log_header {
    uint64_t record_bytes; /* Of the whole records after this header. Raised only once they are written. */
    uint64_t lost_records; /* That could not be written, as on a full disk. */
    uint64_t filled_bytes; /* What the file adds to the backlog. Set once the log has gone on to the next. */
};

/* What the process knew of an address as it was released. */
enum ls_block_state {
    LS_LOG_WAS_RECORDED,
    LS_LOG_WAS_SMALL, /* Logged only if the families differ. */
    LS_LOG_WAS_FREED_RECORDED,
    LS_LOG_WAS_FREED_SMALL,
    LS_LOG_WAS_UNKNOWN
};

#endif
