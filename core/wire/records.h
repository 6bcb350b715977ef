/* The layout of one event, in a process's log and inside a trace's chunks. Plain C, so that code running inside a
 * user's program can write it.
 *
 * A record is a ls_record_header followed by its kind's fields, in the order given below:
 *   number, id, flag   an unsigned LEB128 varint; id 0 means none
 *   signed number      a varint after zigzag coding (only the extents and strides of shapes)
 *   number?            0 when absent, else the value plus one
 *   text               a varint length, then the bytes
 *   [list]             a varint count, then the items
 *   {group}            a varint length, then the group's fields
 * Readers skip unknown kinds and unknown trailing fields, and take missing trailing fields as absent. So kinds and
 * fields may be added at the end, but never renumbered or reordered. */
#ifndef LOADERSCOPE_WIRE_RECORDS_H
#define LOADERSCOPE_WIRE_RECORDS_H

#include "include/loaderscope/constants.h"

#include <stdint.h>

/* Little-endian. Records are not aligned. */
struct ls_record_header {
    uint32_t size; /* of the whole record */
    uint16_t kind;
    uint16_t reserved;
    uint32_t process; /* 0 when unknown, like thread and stack */
    uint32_t thread;
    uint32_t stack;
    uint32_t reserved2;
    int64_t time_ns; /* CLOCK_MONOTONIC; 0 when unknown */
};

enum ls_record_kind {
    LS_SOURCE_DECLARED = 1,  /* kind:text title:text evidence attributes:[{name:text value:text}] */
    LS_CLOCK_ANCHORED = 2,   /* unix_ns */
    LS_PROCESS_STARTED = 3,  /* command:[text] parent rank? is_forked */
    LS_PROCESS_ENDED = 4,    /* exit_code? signal? */
    LS_STACK_DEFINED = 5,    /* stack frames:[{file:text line function:text is_user}] */
    LS_SOURCE_FILE_KEPT = 6, /* path:text text:text */
    LS_PAUSE_BEGAN = 7,
    LS_PAUSE_ENDED = 8,
    LS_EVENTS_LOST = 9,       /* count reason:text */
    LS_COUNTER_READ = 10,     /* name:text space value */
    LS_RUN_FAILED = 11,       /* message:text fix:text batch */
    LS_NOTICE_GIVEN = 12,     /* text:text unmeasured_evidence */
    LS_STOP_REQUESTED = 13,   /* signal timed_out */
    LS_SIGNAL_RECEIVED = 14,  /* signal sender address? batch sample? */
    LS_THREAD_PROBED = 15,    /* batch sample? */
    LS_FILE_CALL_FAILED = 16, /* call:text path:text error ago_ns neighbours:[text] neighbour_count */
    LS_THREAD_STARTED = 17,   /* library:text */
    /* anonymous_bytes cpu_ns queued_ns? io_bytes? threads is_stopped descriptors descriptor_limit? descriptor_kind:text
     * descriptors_of_kind private_dirty_bytes? shared_dirty_bytes? proportional_bytes? */
    LS_PROCESS_READ = 18,
    /* usable_millicores throttled_ns? shared_used_bytes? shared_capacity_bytes? memory_limit_bytes? memory_kills?
     * leftover_shared_bytes */
    LS_MACHINE_READ = 19,
    LS_SPAN_SUMMARISED = 20, /* events batches samples wait_ns peak_host_bytes duration_ns */
    /* is_final findings:[{kind:text subject:text severity title:text message:text fix:text figures:[{name:text
     * value:text}] sites:[{role:text stack}] samples:[number] file:text cause:text possible_causes:[text]}]
     * not_measured:[{name:text value:text}] settled_kinds:[text] partly_measured:[{kind:text why:text seen missed}] */
    LS_VERDICT_KEPT = 21,
    /* allocation:{as LS_ALLOCATED} allocated_stack allocated_ago_ns freed_stack freed_ago_ns by:{as LS_OBJECT_CREATED}
     */
    LS_BLOCK_RECALLED = 22,
    LS_EVIDENCE_MISSED = 23,  /* why:text evidence extent loader seen missed */
    LS_SOURCE_FILE_SEEN = 24, /* path:text bytes checksum */
    LS_SOURCE_LINE_KEPT = 25, /* path:text line text:text */

    /* space kind name:text capacity_bytes? simulated uuid:text allocator_settings:text is_uncached lacks_requests
     * lacks_pools */
    LS_SPACE_DECLARED = 32,
    LS_SEGMENT_MAPPED = 33,   /* segment space address bytes stream pool:text expandable private_pool preexisting */
    LS_SEGMENT_UNMAPPED = 34, /* segment */
    LS_ALLOCATED = 35, /* block space segment address bytes requested_bytes stream family batch sample? preexisting */
    LS_FREED = 36,     /* block by family offset_bytes */
    LS_ACCESS_REFUSED = 37,  /* block by address bytes is_write */
    LS_COPIED = 38,          /* from to bytes stream batch */
    LS_OUT_OF_MEMORY = 39,   /* space requested_bytes device_free_bytes? batch stream */
    LS_SEGMENT_RESIZED = 40, /* segment address bytes absorbed */
    LS_CACHE_RELEASED = 41,  /* space for_request_bytes */
    LS_FREE_DEFERRED = 42,   /* block */
    LS_TRANSFERRED = 43,     /* space bytes duration_ns pinned batch field:text why_pageable:text */
    LS_BLOCK_ASSIGNED = 44,  /* block batch */

    LS_OBJECT_CREATED = 64,   /* object role type:text name:text origin source batch inferred is_found remark:text */
    LS_OBJECT_DESTROYED = 65, /* object */
    LS_LINKED = 66,           /* holder target relation inferred */
    LS_UNLINKED = 67,         /* holder target */
    /* object batch field:text dtype shape:[signed] strides:[signed] layout:text collation contiguous block offset_bytes
     * samples:[{block offset_bytes extent:[signed] data_bytes slot_bytes relation}] device:text */
    LS_TENSOR_DESCRIBED = 68,

    /* loader name:text dataset_size? batch_size workers max_jobs shuffle drop_last rank world_size batches_per_epoch?
     * sampler:text repetition is_stream shard? shards? dataset_hash start_method:text library:text */
    LS_LOADER_CREATED = 96,
    LS_EPOCH_BEGAN = 97, /* loader epoch batches? samples? sampler_epoch? is_evaluation is_fresh_start */
    LS_EPOCH_ENDED = 98, /* loader epoch complete collectives? is_joined */
    LS_BATCH_BEGAN = 99, /* batch loader epoch number worker? */
    /* batch slot sample file:text offset_bytes? bytes is_sampler_padding asked? content_hash? key:text */
    LS_SAMPLE_READ = 100,
    LS_SAMPLE_FAILED = 101, /* batch sample file:text offset_bytes? message:text fix:text key:text suspects:[number] */
    LS_STAGE_BEGAN = 102,   /* stage:text batch sample? worker? */
    LS_STAGE_ENDED = 103,   /* stage:text batch sample? worker? duration_ns */
    LS_BATCH_READY = 104,   /* batch cpu_ns? queued_ns? */
    LS_WAIT_BEGAN = 105,    /* loader */
    LS_BATCH_DELIVERED = 106, /* batch wait_ns */
    LS_BATCH_CONSUMED = 107,  /* batch */
    LS_DATA_MISSING = 108,    /* loader file:text offset_bytes? whole_file message:text fix:text */
    LS_GENERATOR_SEEN = 109,  /* name:text loader epoch worker? state_hash is_local */
    LS_WAIT_ENDED = 110,      /* loader */
    LS_NON_FINITE_SEEN = 111, /* batch sample field:text is_nan */
    LS_STAGE_LOCATED = 112,   /* loader stage:text */
    LS_CONTENTS_KEPT = 113,   /* batch bytes:text */
    LS_CONTAINER_SEEN = 114,  /* loader object path:text type:text items item_type:text bytes */

    LS_HANDLE_CREATED = 120,  /* type:text value object */
    LS_HANDLE_DISPOSED = 121, /* type:text value object */

    /* Kinds from here on exist only in a process's log; the recorder turns them into the kinds above. */
    LS_FIRST_LOG_ONLY_KIND = 1024
};

/* Bits of LS_SOURCE_DECLARED's evidence. */
enum ls_evidence {
    LS_EVIDENCE_ALLOCATIONS = 1,
    LS_EVIDENCE_GPU_MEMORY = 2,
    LS_EVIDENCE_OWNERSHIP = 4,
    LS_EVIDENCE_BATCHES = 8,
    LS_EVIDENCE_SAMPLES = 16,
    LS_EVIDENCE_TIMING = 32,
    LS_EVIDENCE_LAYOUTS = 64,
    LS_EVIDENCE_CHECKED_MEMORY = 128,
    LS_EVIDENCE_FREE_FAMILIES = 256,
    LS_EVIDENCE_ALIASES = 512,
    LS_EVIDENCE_SIGNALS = 1024,
    LS_EVIDENCE_PROCESSES = 2048,
    LS_EVIDENCE_GENERATORS = 4096,
    LS_EVIDENCE_VALUES = 8192,
    LS_EVIDENCE_CONTENTS = 16384,
    LS_EVIDENCE_TRANSFERS = 1 << 20
};

/* How far a LS_EVIDENCE_MISSED reaches. */
enum ls_extent { LS_EXTENT_PART, LS_EXTENT_PROCESS, LS_EXTENT_RUN };

enum ls_space_kind { LS_SPACE_HOST, LS_SPACE_PINNED, LS_SPACE_GPU, LS_SPACE_SHARED };
enum ls_family {
    LS_FAMILY_UNKNOWN,
    LS_FAMILY_MALLOC,
    LS_FAMILY_NEW,
    LS_FAMILY_NEW_ARRAY,
    LS_FAMILY_TENSOR,
    LS_FAMILY_ALIGNED_NEW,
    LS_FAMILY_MAPPING
};

#endif
