#include "core/capture/pause_control.h"

#include <errno.h>
#include <time.h>

static _Thread_local struct ls_pause_mark being_loaded;

static _Thread_local struct {
    struct ls_pause_loader* loader;
    uint64_t position; /* Among the loader's batches. */
    bool met_breakpoint;
} arrival;

static uint64_t loaders_in_ring(void) {
    const uint64_t made = LOAD_SHARED(log_control->pausing.loaders_made);
    return made < LS_PAUSE_LOADERS ? made : LS_PAUSE_LOADERS;
}

static struct ls_pause_loader* find_loader(ls_id id) {
    for (uint64_t index = loaders_in_ring(); index-- > 0;) {
        if (LOAD_SHARED(log_control->pausing.loaders[index].id) == id) return &log_control->pausing.loaders[index];
    }
    return NULL;
}

static struct ls_pause_loader* add_loader(ls_id id, uint64_t number) {
    struct ls_pause_control* pausing = &log_control->pausing;
    struct ls_pause_loader* loader = &pausing->loaders[COUNT_SHARED(pausing->loaders_made) % LS_PAUSE_LOADERS];
    STORE_SHARED(loader->arrived, 0);
    STORE_SHARED(loader->passed, 0);
    STORE_SHARED(loader->number, number);
    STORE_SHARED(loader->id, id);
    return loader;
}

void pause_add_loader(ls_id loader, uint32_t rank) {
    if (ls_is_recording())
        add_loader(loader, 1 + COUNT_SHARED(log_control->pausing.loaders_of_rank[rank % LS_PAUSE_RANKS]));
}

void pause_note_batch(ls_id loader, ls_id batch, uint64_t number) {
    being_loaded = (struct ls_pause_mark){loader, batch, number};
}

void pause_note_sample(uint64_t sample) {
    if (!ls_is_recording() || LOAD_SHARED(log_control->pausing.stop_at_sample) != sample + 1) return;
    struct ls_pause_mark* mark =
        &log_control->pausing.marks[COUNT_SHARED(log_control->pausing.marks_made) % LS_PAUSE_MARKS];
    STORE_SHARED(mark->loader, being_loaded.loader);
    STORE_SHARED(mark->batch_number, being_loaded.batch_number);
    STORE_SHARED(mark->batch, being_loaded.batch);
}

static bool is_namesake(const struct ls_pause_loader* other) {
    const uint64_t number = LOAD_SHARED(arrival.loader->number);
    return other == arrival.loader || (other && number != 0 && LOAD_SHARED(other->number) == number);
}

static bool has_any_rank_passed(void) {
    for (uint64_t index = loaders_in_ring(); index-- > 0;) {
        const struct ls_pause_loader* other = &log_control->pausing.loaders[index];
        if (is_namesake(other) && LOAD_SHARED(other->passed) > arrival.position) return true;
    }
    return false;
}

/* This batch, or another rank's of the same number, if it holds the sample to stop at. */
static ls_id marked_batch(ls_id batch, uint64_t number) {
    struct ls_pause_control* pausing = &log_control->pausing;
    for (int index = 0; index < LS_PAUSE_MARKS && LOAD_SHARED(pausing->stop_at_sample) != 0; ++index) {
        const struct ls_pause_mark* mark = &pausing->marks[index];
        const ls_id marked = LOAD_SHARED(mark->batch);
        if (marked == batch) return batch;
        if (marked == 0 || LOAD_SHARED(mark->batch_number) != number) continue;
        const struct ls_pause_loader* other = find_loader(LOAD_SHARED(mark->loader));
        if (other != arrival.loader && is_namesake(other)) return marked;
    }
    return 0;
}

static bool meet_breakpoint(ls_id batch, uint64_t number, bool is_followed) {
    struct ls_pause_control* pausing = &log_control->pausing;
    const ls_id marked = marked_batch(batch, number);
    enum ls_pause_stop stop = LS_STOP_NONE;
    if (is_followed && LOAD_SHARED(pausing->run_to_batch) == number + 1) stop = LS_STOP_AS_ASKED;
    if (is_followed && LOAD_SHARED(pausing->stop_at_batch) == number + 1) stop = LS_STOP_AT_BATCH;
    if (marked != 0) stop = LS_STOP_AT_SAMPLE;
    /* A rank that comes late must not stop the others again, once the user has let them go on. */
    const uint64_t place = LOAD_SHARED(arrival.loader->number) << 48 | (arrival.position + 1);
    if (stop == LS_STOP_NONE || __atomic_exchange_n(&pausing->last_stop_place, place, __ATOMIC_SEQ_CST) == place)
        return false;
    STORE_SHARED(pausing->followed, 0);
    STORE_SHARED(pausing->is_holding, 1);
    STORE_SHARED(pausing->stopped_batch, marked != 0 ? marked : batch);
    STORE_SHARED(pausing->stop, stop);
    return true;
}

static bool pass_unless(bool is_held) {
    if (!is_held) STORE_SHARED(arrival.loader->passed, arrival.position + 1);
    return is_held;
}

bool pause_arrive(ls_id loader, ls_id batch, int64_t number) {
    if (!ls_is_recording()) return false;
    struct ls_pause_control* pausing = &log_control->pausing;
    arrival.loader = find_loader(loader);
    if (!arrival.loader) arrival.loader = add_loader(loader, 0);
    arrival.position = COUNT_SHARED(arrival.loader->arrived);
    const uint64_t followed = LOAD_SHARED(pausing->followed);
    const bool is_followed = followed == 0 || followed == LOAD_SHARED(arrival.loader->number);
    arrival.met_breakpoint = meet_breakpoint(batch, number < 0 ? arrival.position : (uint64_t)number, is_followed);
    return is_followed || arrival.met_breakpoint ? pause_holds() : pass_unless(false);
}

bool pause_holds(void) {
    if (!arrival.loader || !ls_is_recording()) return false;
    if (!LOAD_SHARED(log_control->pausing.is_holding)) return pass_unless(false);
    if (arrival.met_breakpoint ? LOAD_SHARED(arrival.loader->passed) > arrival.position : has_any_rank_passed())
        return pass_unless(false);
    const int callers_errno = errno;
    ++own_work_depth;
    const bool is_orphaned = is_recorder_gone();
    --own_work_depth;
    errno = callers_errno;
    if (is_orphaned) STORE_SHARED(log_control->stopped, 1);
    return pass_unless(!is_orphaned);
}

void pause_wait(void) {
    const int callers_errno = errno;
    struct stack callers;
    LOG_EVENT_AT(capture_stack(&callers), pause_began, 0);
    while (pause_holds()) nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    LOG_EVENT_AT(NULL, pause_ended, 0);
    errno = callers_errno;
}
