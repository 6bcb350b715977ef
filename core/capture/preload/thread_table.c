#include "core/capture/preload/thread_table.h"

#include "core/capture/log.h"
#include "core/capture/python_frames.h"
#include "core/capture/system.h"

#include <pthread.h>
#include <string.h>

static _Thread_local struct ls_log_thread* entry;
static _Thread_local bool has_looked;

static void forget_parents_entry(void) {
    entry = NULL;
    has_looked = false;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_parents_entry);
}

void list_thread(void) {
    if (has_looked || !ls_is_recording()) return;
    has_looked = true;
    struct ls_log_thread described = {.process = (uint32_t)getpid(), .worker = LS_UNKNOWN, .sample = LS_UNKNOWN};
    /* The recorder could not find a process of another PID namespace by its number. */
    if (!describe_python_thread(&described) || !shares_recorders_numbers()) return;
    described.thread = (uint32_t)syscall(SYS_gettid);
    for (struct ls_log_thread* slot = log_control->threads; slot < log_control->threads + LS_LOG_THREADS; ++slot) {
        uint32_t unused = 0;
        if (!__atomic_compare_exchange_n(&slot->thread, &unused, described.thread, false, __ATOMIC_ACQ_REL,
                                         __ATOMIC_RELAXED))
            continue;
        const uint32_t process = described.process;
        described.process = 0;
        *slot = described;
        __atomic_store_n(&slot->process, process, __ATOMIC_RELEASE);
        entry = slot;
        return;
    }
}

void list_batch(uint64_t batch, uint64_t loader, uint64_t number, int64_t worker) {
    list_thread();
    if (!entry) return;
    if (batch != 0) {
        entry->loader = loader;
        entry->number = number;
        entry->worker = worker;
    }
    __atomic_store_n(&entry->batch, batch, __ATOMIC_RELEASE);
}

void list_stage(const char* stage, int64_t sample) {
    if (!entry) return;
    memcpy(entry->stage, stage, sizeof entry->stage);
    entry->sample = sample;
}
