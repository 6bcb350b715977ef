/* How a recorded process hands its events to the recorder.
 *
 * The recorder makes a folder holding the control file, keeps that file locked, and names the folder in the
 * environment. Each process adds one log there: a ls_log_header, then records as in records.h. Both files are written
 * through shared mappings, so whatever is committed survives a crash or SIGKILL.
 *
 * In a log, a header's `stack` is the slot of an earlier LS_LOG_STACK. Ids that a process takes are even. An odd one in
 * the place of a block stands for whichever block holds the address `id >> 1`. */
#ifndef LOADERSCOPE_WIRE_LOG_H
#define LOADERSCOPE_WIRE_LOG_H

#include "core/wire/gate.h"
#include "core/wire/records.h"

#define LS_LOG_FOLDER_VARIABLE "LOADERSCOPE_LOG_FOLDER"
#define LS_LOG_CONTROL_FILE "control"
#define LS_LOG_EXTENSION ".log"
/* Marks a stack entry as the token of a LS_LOG_FRAME, rather than a return address. */
#define LS_LOG_NAMED_FRAME (UINT64_C(1) << 63)

enum {
    /* Declared by the recorder. */
    LS_LOG_HOST_SPACE = 1,
    LS_LOG_SHARED_SPACE = 3,

    LS_LOG_MAX_RECORD_BYTES = 16 << 20,
    LS_LOG_STACK_SLOTS = 1 << 16,
    /* The value of a queued SIGURG that asks the thread for a LS_THREAD_PROBED. */
    LS_LOG_PROBE_VALUE = 0x4c535052
};

struct ls_log_control {
    uint64_t ids_taken; /* All processes count in it, so their ids never collide. */
    uint64_t smallest_block_bytes;
    uint32_t guards_aliases;
    uint32_t stopped; /* Set once nothing more will be read. */
    struct ls_gate gate;
};

struct ls_log_header {
    uint64_t record_bytes; /* Of the whole records after this header. Raised only once they are written. */
    uint64_t lost_records; /* That could not be written, as on a full disk. */
};

enum ls_log_record_kind {
    LS_LOG_MODULE = LS_FIRST_LOG_ONLY_KIND, /* start end file_offset path:text; before the first stack that enters it */
    LS_LOG_STACK,                           /* slot:uint64 entries:uint64..., unpacked and innermost first */
    LS_LOG_FRAME,                           /* token line file:text function:text */
    LS_LOG_ALLOCATED,                       /* address bytes family is_shared batch sample? */
    LS_LOG_FREED,                           /* address family held_family verdict */
    LS_LOG_UNMAPPED,                        /* address bytes moved_to moved_bytes */
    LS_LOG_ALIASED,                         /* storage address bytes batch */
    LS_LOG_ALIAS_ORPHANED,                  /* storage block_address block_bytes; before the block's release */
    LS_LOG_ALIAS_USED,                      /* storage offset is_write */
    LS_LOG_ALIAS_ENDED,                     /* storage */
    LS_LOG_OPENED,                          /* descriptor path:text is_for_reading */
    LS_LOG_CHILD_ENDED,                     /* process exit_code? signal? */
    /* batch worker? ended:text its_sample? its_duration_ns begun:text its_sample?; either stage may be empty */
    LS_LOG_STAGE_PASSED
};

/* What a PyTorch process logs about GPUs. A device is CUDA's index, and is seen before anything else names it. */
enum ls_log_gpu_record_kind {
    LS_LOG_GPU_SEEN = LS_FIRST_LOG_ONLY_KIND + 256, /* device uuid:text total_bytes */
    /* covered_ns? file:text devices_with_gaps:[number] pinned_allocated_bytes? pinned_reserved_bytes?
     * The file, if any, is a snapshot in the log folder with the events up to covered_ns. Without that, no more come.
     */
    LS_LOG_GPU_PIECE,
    /* device address block_bytes span_ns, then LS_TRANSFERRED's fields from `bytes` on */
    LS_LOG_GPU_COPIED
};

/* What the process knew of an address as it was released. */
enum ls_log_verdict {
    LS_LOG_WAS_RECORDED,
    LS_LOG_WAS_SMALL, /* Logged only if the families differ. */
    LS_LOG_WAS_FREED_RECORDED,
    LS_LOG_WAS_FREED_SMALL,
    LS_LOG_WAS_UNKNOWN
};

#endif
