/* What a census of one process's memory is made of, as it goes from that process to the recorder. */
#ifndef LOADERSCOPE_WIRE_CENSUS_H
#define LOADERSCOPE_WIRE_CENSUS_H

#include <stdint.h>

enum ls_claim_kind {
    LS_CLAIM_BUFFER,       /* The owner holds all of the span, and with it any block that the span lies in. */
    LS_CLAIM_OBJECTS,      /* `bytes` of the span are the owner's. */
    LS_CLAIM_SMALL_BLOCKS, /* A live block of the heap starts on each of these pages. It has no owner. */
    LS_CLAIM_FREE_IN_POOLS /* `bytes` of the span are room that Python keeps for objects. It has no owner. */
};

/* Where two claims overlap, the earlier one stands. */
struct ls_claim {
    uint64_t address;
    uint64_t span_bytes;
    uint64_t bytes;
    uint32_t owner; /* Counted from 1 among the census's owners. */
    uint32_t kind;
};

enum ls_mapping_flags {
    LS_MAPPING_EXECUTABLE = 1,
    LS_MAPPING_SHARED = 2,
    LS_MAPPING_UNRESERVED = 4, /* MAP_NORESERVE */
    LS_MAPPING_NO_HUGE_PAGES = 8
};

enum ls_page_state { LS_PAGE_ABSENT, LS_PAGE_SHARED, LS_PAGE_EXCLUSIVE };

/* A process's pages are a series of these, each followed by its name and then an ls_page_state byte for each page. */
struct ls_mapping {
    uint64_t address;
    uint64_t bytes;
    uint64_t proportional_bytes; /* The kernel's Pss. */
    /* Larger than the kernel's where single pages were not looked at. All are then given as shared. */
    uint64_t page_bytes;
    uint64_t pages;
    uint32_t name_bytes;
    uint32_t flags;
};

#endif
