#include "core/capture/loop_annotations.h"
#include "core/capture/pause_control.h"

ls_id ls_loader_create(const struct ls_loader* loader) {
    if (!loader || !ls_is_recording()) return 0;
    const ls_id id = new_id();
    LOG_EVENT(loader_created, .loader = id, .name = loader->name, .dataset_size = if_known(loader->dataset_size),
              .batch_size = loader->batch_size, .workers = loader->workers, .max_jobs = loader->max_jobs,
              .shuffle = loader->shuffle, .drop_last = loader->drop_last, .rank = loader->rank,
              .world_size = loader->world_size > 0 ? loader->world_size : 1, .sampler = loader->sampler,
              .repetition = loader->repetition);
    pause_add_loader(id, loader->rank);
    return id;
}

void ls_epoch_begin(ls_id loader, uint32_t epoch) {
    if (ls_is_recording()) LOG_EVENT(epoch_began, .loader = loader, .epoch = epoch);
}

void ls_epoch_end(ls_id loader, uint32_t epoch, bool complete) {
    if (ls_is_recording()) LOG_EVENT(epoch_ended, .loader = loader, .epoch = epoch, .complete = complete);
}

void ls_data_missing(ls_id loader, const char* file, int64_t offset, const char* cause, const char* fix) {
    if (!ls_is_recording()) return;
    LOG_EVENT(data_missing, .loader = loader, .file = file, .offset_bytes = if_known(offset), .whole_file = offset < 0,
              .message = cause, .fix = fix);
}

ls_id ls_batch_begin(ls_id loader, uint32_t epoch, uint64_t number, int32_t worker) {
    if (!ls_is_recording()) return 0;
    const ls_id batch = new_id();
    *thread_activity() = (struct activity){.batch = batch, .worker = worker, .sample = LS_UNKNOWN};
    LOG_EVENT(batch_began, .batch = batch, .loader = loader, .epoch = epoch, .number = number,
              .worker = if_known(worker));
    pause_note_batch(loader, batch, number);
    expect_batch(loader, batch, number);
    return batch;
}

void ls_batch_ready(void) {
    struct activity* activity = thread_activity();
    if (activity->batch != 0) LOG_EVENT(batch_ready, .batch = activity->batch);
    *activity = (struct activity){.worker = LS_UNKNOWN, .sample = LS_UNKNOWN};
}

void ls_sample_begin(uint64_t index) {
    thread_activity()->sample = (int64_t)index;
    thread_activity()->sample_recorded = false;
}

/* Null unless the thread's sample is still to be recorded, which from then on it is not. */
static struct activity* claim_sample(void) {
    struct activity* activity = thread_activity();
    if (!ls_is_recording() || activity->sample == LS_UNKNOWN || activity->sample_recorded) return NULL;
    activity->sample_recorded = true;
    return activity;
}

void ls_sample_read(const char* file, int64_t offset, uint64_t bytes) {
    struct activity* activity = claim_sample();
    if (!activity) return;
    LOG_EVENT(sample_read, .batch = activity->batch, .slot = activity->next_slot++,
              .sample = (uint64_t)activity->sample, .file = file, .offset_bytes = if_known(offset), .bytes = bytes);
    pause_note_sample((uint64_t)activity->sample);
}

void ls_sample_fail(const char* file, int64_t offset, const char* cause, const char* fix) {
    const struct activity* activity = claim_sample();
    if (!activity) return;
    LOG_EVENT(sample_failed, .batch = activity->batch, .sample = (uint64_t)activity->sample, .file = file,
              .offset_bytes = if_known(offset), .message = cause, .fix = fix);
}

void ls_sample_end(void) {
    ls_sample_read(NULL, LS_UNKNOWN, 0);
    thread_activity()->sample = LS_UNKNOWN;
}

void ls_batch_samples(const uint64_t* indices, size_t count) {
    struct activity* activity = thread_activity();
    if (!indices || activity->batch == 0 || activity->next_slot > 0) return;
    for (size_t at = 0; at < count; ++at) {
        LOG_EVENT_AT(NULL, sample_read, .batch = activity->batch, .slot = activity->next_slot++, .sample = indices[at]);
        pause_note_sample(indices[at]);
    }
}

void ls_batch_fail(const uint64_t* indices, size_t count, const char* cause) {
    if (!indices || count == 0 || !ls_is_recording()) return;
    LOG_EVENT(sample_failed, .batch = thread_activity()->batch, .sample = indices[0], .message = cause,
              .suspects = {indices + 1, count - 1});
}

int64_t ls_stage_begin(const char* name) {
    if (!ls_is_recording()) return 0;
    const struct activity* activity = thread_activity();
    LOG_EVENT(stage_began, .stage = name, .batch = activity->batch, .sample = if_known(activity->sample),
              .worker = if_known(activity->worker));
    return now_ns();
}

void ls_stage_end(const char* name, int64_t began) {
    if (!ls_is_recording()) return;
    const struct activity* activity = thread_activity();
    LOG_EVENT(stage_ended, .stage = name, .batch = activity->batch, .sample = if_known(activity->sample),
              .worker = if_known(activity->worker), .duration_ns = (uint64_t)(now_ns() - began));
}
