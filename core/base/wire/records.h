/* The layout of one event, in a process's log and inside a trace's chunks. Plain C, so that code running inside a
 * user's program can write it.
 *
 * A record is a ls_record_header followed by its kind's fields, in the order that the kind's struct in
 * core/trace/events lists them: number, id, flag   an unsigned LEB128 varint; id 0 means none signed number      a
 * varint after zigzag coding optional number    0 when absent, else the value plus one text               a varint
 * length, then the bytes list               a varint count, then the items group              a varint length, then the
 * group's fields Readers skip unknown kinds and unknown trailing fields, and take missing trailing fields as absent. So
 * kinds and fields may be added at the end, but never renumbered or reordered. */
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

/* Kinds from here on exist only in a process's log; the recorder turns them into events. */
enum { LS_FIRST_LOG_ONLY_KIND = 1024 };

/* Bits of SourceDeclared's evidence. */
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
    LS_EVIDENCE_EXCEPTIONS = 32768,
    LS_EVIDENCE_MODEL = 1 << 16,
    LS_EVIDENCE_DATASET_STATE = 1 << 17,
    LS_EVIDENCE_INPUTS = 1 << 18,
    LS_EVIDENCE_TRANSFERS = 1 << 20
};

/* How far an EvidenceMissed reaches. */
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
