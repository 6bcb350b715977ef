/* Writes events to this process's log, from any thread. Nothing here allocates, so allocators and signal handlers may
 * call it. */
#ifndef LOADERSCOPE_CAPTURE_LOG_H
#define LOADERSCOPE_CAPTURE_LOG_H

#include "core/capture/annotations.h"
#include "core/capture/fields.h"
#include "core/capture/log_file.h"
#include "core/capture/stack.h"

/* Null until ls_is_recording() has been true. */
extern struct ls_log_control* log_control;
/* Above 0 while the thread is inside the recorder's own work, whose allocations and file calls are not the program's.
 */
extern _Thread_local int own_work_depth;

/* Only while ls_is_recording(). */
ls_id new_id(void);
/* Whether the id is from this process. What a child of fork does to its copy of an older one is not recorded. */
bool is_own(ls_id id);

/* Each does nothing unless the program is being recorded, or inside the recorder's own work. `stack` may be null. */
void log_bytes(unsigned kind, const void* fields, size_t bytes, const struct stack* stack);
/* Releases `fields`, which holds an event. */
void log_fields(struct fields* fields, const struct stack* stack);
/* Takes the event as PUT_EVENT does. Only one of over 128 bytes allocates, which a dozen numbers never are. */
#define LOG_EVENT_AT(stack, ...)                                                                                       \
    do {                                                                                                               \
        struct fields logged = {0};                                                                                    \
        PUT_EVENT(&logged, __VA_ARGS__);                                                                               \
        log_fields(&logged, stack);                                                                                    \
    } while (0)
#define LOG_EVENT_WITH(capture, ...)                                                                                   \
    do {                                                                                                               \
        struct stack callers;                                                                                          \
        LOG_EVENT_AT(capture(&callers), __VA_ARGS__);                                                                  \
    } while (0)
/* Likewise, with the caller's stack. */
#define LOG_EVENT(...) LOG_EVENT_WITH(capture_stack, __VA_ARGS__)
/* For a block of host memory, of which an import makes thousands. */
#define LOG_BLOCK_EVENT(...) LOG_EVENT_WITH(capture_brief_stack, __VA_ARGS__)

/* Says that evidence was capped, sampled or out of sight. See EvidenceMissed in core/trace/events/run_events.h. */
void log_missed(const char* why, uint64_t evidence, enum ls_extent extent, uint64_t seen, uint64_t missed);

/* Takes the log's lock. Gives the errno for leave_log() to restore, or -1, without the lock, if nothing is to be
 * written. */
int enter_log(void);
void leave_log(int callers_errno);
/* For the holder of the lock, and events that need no heap. False if it was not written. */
bool append_fields(const struct fields* fields, uint32_t stack_slot);
#define APPEND_EVENT(stack_slot, ...)                                                                                  \
    do {                                                                                                               \
        struct fields appended = {0};                                                                                  \
        PUT_EVENT(&appended, __VA_ARGS__);                                                                             \
        append_fields(&appended, stack_slot);                                                                          \
    } while (0)

/* Opens the log, so that the recorder learns of a process that has nothing else to say. */
void announce_process(void);
/* Call when code is unloaded: its addresses may come to mean something else. */
void forget_code(void);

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
