/* How a window holds a recorded program between its batches, and sees their values.
 *
 * The pause control is a part of the control file of log.h, which only its owner can open. Each member is read and
 * written atomically. A window that is attached holds an open-file-description lock on that file. When the lock is gone
 * the recorder opens the pause control, and when the recorder is gone the program takes no notice of it.
 *
 * A batch arrives at the pause control after the loop has waited for it, and before the loop has it. */
#ifndef LOADERSCOPE_WIRE_PAUSE_CONTROL_H
#define LOADERSCOPE_WIRE_PAUSE_CONTROL_H

#include <stdint.h>

/* In the log folder. A batch's values are a file there, named by its id and the extension:
 *   header:{is_whole mean:text deviation:text tensors:[{name:text dtype:text item_bytes shape:[signed] strides:[signed]
 *   device:text storage storage_bytes storage_offset slot? has_data kept_shape:[signed] steps:[signed]}] about:text}
 * and then, for each tensor that has data, every steps-th element along each axis up to kept_shape, in C order. */
#define LS_VALUES_FOLDER "values"
#define LS_VALUES_EXTENSION ".values"
/* The same, for its samples after each transform. */
#define LS_STAGES_EXTENSION ".stages"

enum {
    LS_PAUSE_LOADERS = 256,
    LS_PAUSE_RANKS = 256,
    LS_PAUSE_MARKS = 32,

    LS_VALUES_PREVIEW_BYTES = 2 << 20,
    LS_VALUES_HELD_BYTES = 256 << 20,
    LS_VALUES_MAX_UNTAKEN = 16,
    LS_VALUES_MAX_RANK = 16
};

enum ls_pause_stop { LS_STOP_NONE, LS_STOP_AT_BATCH, LS_STOP_AT_SAMPLE, LS_STOP_AS_ASKED };

struct ls_pause_loader {
    uint64_t id;
    /* Its place among its rank's loaders, from 1. A batch that one rank's lets through, its namesakes do too, so that
     * no rank waits for another in a collective. */
    uint64_t number;
    uint64_t arrived; /* Batches, like `passed`. */
    uint64_t passed;
};

/* A batch that holds the sample to stop at. */
struct ls_pause_mark {
    uint64_t loader;
    uint64_t batch;
    uint64_t batch_number;
};

struct ls_pause_control {
    /* Set by the recorder. */
    uint64_t token; /* The trace has it too. */
    uint64_t keeps_values;

    /* Set by the window. A number to stop at is the value plus one. */
    uint64_t is_watched;
    uint64_t is_holding; /* A breakpoint sets it too. */
    uint64_t followed;   /* The number of the only loader to hold, or 0. */
    uint64_t stop_at_batch;
    uint64_t stop_at_sample;
    uint64_t run_to_batch;
    uint64_t end_requests;

    /* Set by the program. */
    uint64_t stop; /* Which breakpoint it last met, and with which batch. The window clears both. */
    uint64_t stopped_batch;
    uint64_t last_stop_place;
    uint64_t untaken_values;
    uint64_t ranks;
    uint64_t collective_timeout_ns;
    uint64_t loaders_made;
    uint64_t marks_made;
    uint32_t loaders_of_rank[LS_PAUSE_RANKS];
    struct ls_pause_mark marks[LS_PAUSE_MARKS]; /* A ring, like `loaders`. */
    struct ls_pause_loader loaders[LS_PAUSE_LOADERS];
};

#endif
