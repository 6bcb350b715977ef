/* This process's log, as core/wire/log.h describes. */
#ifndef LOADERSCOPE_CAPTURE_LOG_H
#define LOADERSCOPE_CAPTURE_LOG_H

#include "core/capture/annotate.h"
#include "core/capture/fields.h"

/* Only while ls_is_recording(). */
ls_id new_id(void);
/* Whether the id is from this process. What a child of fork does to its copy of an older one is not recorded. */
bool is_own(ls_id id);

int64_t now_ns(void);

/* Appends a record with the caller's stack, and releases `fields`. */
void log_record(unsigned kind, struct fields* fields);
void log_numbers(unsigned kind, const uint64_t* numbers, size_t count);
#define LOG_NUMBERS(kind, ...)                                                                                         \
    log_numbers(kind, (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

/* What a thread is working on, which its blocks and objects are tagged with. */
struct activity {
    ls_id batch;
    int64_t worker;
    int64_t sample;
    uint32_t next_slot;
    bool sample_recorded;
};
struct activity* thread_activity(void);

#endif
