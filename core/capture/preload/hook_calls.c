/* What the Python hook calls, beside the annotation API. It is no public interface. */

#include "core/capture/preload/hook_calls.h"

#include "core/capture/log.h"
#include "core/capture/pause_control.h"
#include "core/capture/preload/aliases.h"
#include "core/capture/preload/heap.h"
#include "core/capture/preload/scratch_blocks.h"
#include "core/capture/preload/thread_table.h"
#include "core/capture/system.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum { MAX_STAGE_BYTES = sizeof((struct ls_log_thread*)0)->stage };

/* The batch that the thread is loading. Its stages follow one another and never nest. */
static _Thread_local struct {
    char stage[MAX_STAGE_BYTES];       /* Empty between stages. */
    char outer_stage[MAX_STAGE_BYTES]; /* What goes on around transforms. */
    int64_t stage_began_ns;
    int64_t cpu_ns; /* The thread's totals as the batch began. */
    int64_t queued_ns;
} loading;

/* The first of `count` ids, which are 2 apart. */
EXPORTED ls_id ls_hook_new_ids(uint64_t count) {
    return ls_is_recording() ? 2 * (__atomic_fetch_add(&log_control->ids_taken, count, __ATOMIC_RELAXED) + 1) : 0;
}

/* Appends a record whose fields the caller has encoded, with a stack of its own making. */
EXPORTED void ls_hook_log_at(unsigned kind, const void* fields, size_t bytes, const struct ls_frame* frames,
                             size_t count) {
    log_bytes(kind, fields, bytes, &(struct stack){.given_count = count, .given = frames});
}

/* What an event may give in the place of the block that holds the address. A block that starts there is recorded from
 * now on, however small. */
EXPORTED ls_id ls_hook_block_at(const void* address) {
    record_block_at(address);
    return (uintptr_t)address << 1 | 1;
}

static int64_t thread_cpu_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/* How long the thread has been ready to run with no core. Negative where the kernel does not count it. */
static int64_t read_queued_ns(void) {
    char text[96] = "";
    const long descriptor = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return -1;
    syscall(SYS_read, descriptor, text, sizeof text - 1);
    syscall(SYS_close, descriptor);
    const char* second = strchr(text, ' ');
    return second ? strtoll(second, NULL, 10) : -1;
}

/* That time grows only when the thread is switched out, and the count of switches is far quicker to get. */
EXPORTED int64_t ls_hook_queued_ns(void) {
    static _Thread_local struct {
        pid_t process; /* A forked child has its parent's copy. */
        long switches;
        int64_t queued_ns;
    } last;
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    const pid_t process = getpid();
    if (last.process != process || last.switches != usage.ru_nvcsw + usage.ru_nivcsw) {
        last.process = process;
        last.switches = usage.ru_nvcsw + usage.ru_nivcsw;
        last.queued_ns = read_queued_ns();
    }
    return last.queued_ns;
}

EXPORTED void ls_hook_batch_begin(ls_id batch, ls_id loader, uint32_t epoch, uint64_t number, int64_t worker) {
    *thread_activity() = (struct activity){.batch = batch, .worker = worker, .sample = LS_UNKNOWN};
    LOG_EVENT_AT(NULL, batch_began, .batch = batch, .loader = loader, .epoch = epoch, .number = number,
                 .worker = if_known(worker));
    pause_note_batch(loader, batch, number);
    list_batch(batch, loader, number, worker);
    loading.cpu_ns = thread_cpu_ns();
    loading.queued_ns = ls_hook_queued_ns();
}

static void change_stage(const char* name, int64_t sample) {
    const int64_t now = now_ns();
    struct activity* activity = thread_activity();
    unsigned char room[2 * MAX_STAGE_BYTES + 7 * MAX_VARINT_BYTES];
    struct fields fields = fields_in(room, sizeof room);
    char begun[MAX_STAGE_BYTES];
    *(char*)mempcpy(begun, name ? name : "", name ? strnlen(name, MAX_STAGE_BYTES - 1) : 0) = '\0';
    PUT_EVENT(&fields, stage_changed, .batch = activity->batch, .worker = if_known(activity->worker),
              .ended = loading.stage, .ended_sample = if_known(activity->sample),
              .duration_ns = (uint64_t)(now - loading.stage_began_ns), .begun = begun,
              .begun_sample = if_known(sample));
    const bool is_news = begun[0] != '\0' || loading.stage[0] != '\0';

    memcpy(loading.stage, begun, strlen(begun) + 1);
    loading.stage_began_ns = now;
    if (sample != activity->sample) {
        pass_to_sample(sample >= 0);
        log_surviving_aliases();
    }
    activity->sample = sample;
    list_stage(loading.stage, sample);
    if (is_news) log_fields(&fields, NULL);
}

EXPORTED void ls_hook_pass_to_stage(const char* name, int64_t sample) {
    change_stage(name, sample);
    memcpy(loading.outer_stage, loading.stage, MAX_STAGE_BYTES);
}

void pass_to_transform(const char* name) {
    const struct activity* activity = thread_activity();
    /* A dataset may hand its transforms to threads of its own. */
    if (activity->batch != 0) change_stage(name ? name : loading.outer_stage, activity->sample);
}

static void log_sample(uint64_t sample, const char* file, int64_t asked, int64_t content_hash, const char* key) {
    struct activity* activity = thread_activity();
    LOG_EVENT_AT(NULL, sample_read, .batch = activity->batch, .slot = activity->next_slot++, .sample = sample,
                 .file = file, .asked = if_known(asked), .content_hash = if_known(content_hash), .key = key);
    pause_note_sample(sample);
}

EXPORTED void ls_hook_end_sample(uint64_t sample, int64_t asked, int64_t content_hash, const char* key) {
    ls_hook_pass_to_stage(NULL, LS_UNKNOWN);
    log_sample(sample, NULL, asked, content_hash, key);
}

/* Gives the batch's next slot to a sample that is first seen in its finished batch. */
EXPORTED void ls_hook_sample_found(uint64_t sample, const char* file, const char* key) {
    log_sample(sample, file, LS_UNKNOWN, LS_UNKNOWN, key);
}

/* Makes the batch the thread's own again, after a loader inside its loader has had the thread. */
EXPORTED void ls_hook_resume_batch(ls_id batch) {
    if (thread_activity()->batch != batch)
        *thread_activity() = (struct activity){.batch = batch, .worker = LS_UNKNOWN, .sample = LS_UNKNOWN};
}

EXPORTED void ls_hook_batch_ready(void) {
    ls_hook_pass_to_stage(NULL, LS_UNKNOWN);
    list_batch(0, 0, 0, LS_UNKNOWN);
    const int64_t queued_ns = ls_hook_queued_ns();
    LOG_EVENT_AT(NULL, batch_ready, .batch = thread_activity()->batch,
                 .cpu_ns = if_known(thread_cpu_ns() - loading.cpu_ns),
                 .queued_ns = loading.queued_ns < 0 ? absent() : if_known(queued_ns - loading.queued_ns));
    *thread_activity() = (struct activity){.worker = LS_UNKNOWN, .sample = LS_UNKNOWN};
}
