#include "core/capture/gate.h"
#include "core/capture/loop_annotations.h"

ls_id ls_loader_create(const struct ls_loader* loader) {
    if (!loader || !ls_is_recording()) return 0;
    const ls_id id = new_id();
    struct fields fields = {0};
    put_number(&fields, id);
    put_text(&fields, loader->name);
    put_optional(&fields, loader->dataset_size);
    put_number(&fields, loader->batch_size);
    put_number(&fields, loader->workers);
    put_number(&fields, loader->max_jobs);
    put_number(&fields, loader->shuffle);
    put_number(&fields, loader->drop_last);
    put_number(&fields, loader->rank);
    put_number(&fields, loader->world_size > 0 ? loader->world_size : 1);
    put_optional(&fields, LS_UNKNOWN);
    put_text(&fields, loader->sampler);
    put_number(&fields, loader->repetition);
    log_record(LS_LOADER_CREATED, &fields);
    gate_add_loader(id, loader->rank);
    return id;
}

void ls_epoch_begin(ls_id loader, uint32_t epoch) {
    if (ls_is_recording()) LOG_NUMBERS(LS_EPOCH_BEGAN, loader, epoch);
}

void ls_epoch_end(ls_id loader, uint32_t epoch, bool complete) {
    if (ls_is_recording()) LOG_NUMBERS(LS_EPOCH_ENDED, loader, epoch, complete);
}

void ls_data_missing(ls_id loader, const char* file, int64_t offset, const char* cause, const char* fix) {
    if (!ls_is_recording()) return;
    struct fields fields = {0};
    put_number(&fields, loader);
    put_text(&fields, file);
    put_optional(&fields, offset);
    put_number(&fields, offset < 0);
    put_text(&fields, cause);
    put_text(&fields, fix);
    log_record(LS_DATA_MISSING, &fields);
}

ls_id ls_batch_begin(ls_id loader, uint32_t epoch, uint64_t number, int32_t worker) {
    if (!ls_is_recording()) return 0;
    const ls_id batch = new_id();
    *thread_activity() = (struct activity){.batch = batch, .worker = worker, .sample = LS_UNKNOWN};
    LOG_NUMBERS(LS_BATCH_BEGAN, batch, loader, epoch, number, worker < 0 ? 0 : (uint64_t)worker + 1);
    gate_note_batch(loader, batch, number);
    expect_batch(loader, batch, number);
    return batch;
}

void ls_batch_ready(void) {
    struct activity* activity = thread_activity();
    if (activity->batch != 0) LOG_NUMBERS(LS_BATCH_READY, activity->batch);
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
    struct fields fields = {0};
    put_number(&fields, activity->batch);
    put_number(&fields, activity->next_slot++);
    put_number(&fields, (uint64_t)activity->sample);
    put_text(&fields, file);
    put_optional(&fields, offset);
    put_number(&fields, bytes);
    log_record(LS_SAMPLE_READ, &fields);
    gate_note_sample((uint64_t)activity->sample);
}

void ls_sample_fail(const char* file, int64_t offset, const char* cause, const char* fix) {
    const struct activity* activity = claim_sample();
    if (!activity) return;
    struct fields fields = {0};
    put_number(&fields, activity->batch);
    put_number(&fields, (uint64_t)activity->sample);
    put_text(&fields, file);
    put_optional(&fields, offset);
    put_text(&fields, cause);
    put_text(&fields, fix);
    log_record(LS_SAMPLE_FAILED, &fields);
}

void ls_sample_end(void) {
    ls_sample_read(NULL, LS_UNKNOWN, 0);
    thread_activity()->sample = LS_UNKNOWN;
}

void ls_batch_samples(const uint64_t* indices, size_t count) {
    struct activity* activity = thread_activity();
    if (!indices || activity->batch == 0 || activity->next_slot > 0) return;
    for (size_t at = 0; at < count; ++at) {
        LOG_NUMBERS_AT(NULL, LS_SAMPLE_READ, activity->batch, activity->next_slot++, indices[at]);
        gate_note_sample(indices[at]);
    }
}

void ls_batch_fail(const uint64_t* indices, size_t count, const char* cause) {
    if (!indices || count == 0 || !ls_is_recording()) return;
    struct fields fields = {0};
    put_number(&fields, thread_activity()->batch);
    put_number(&fields, indices[0]);
    put_text(&fields, NULL);
    put_optional(&fields, LS_UNKNOWN);
    put_text(&fields, cause);
    put_text(&fields, NULL);
    put_text(&fields, NULL);
    put_number(&fields, count - 1);
    for (size_t at = 1; at < count; ++at) put_number(&fields, indices[at]);
    log_record(LS_SAMPLE_FAILED, &fields);
}

static void put_stage(struct fields* fields, const char* name) {
    const struct activity* activity = thread_activity();
    put_text(fields, name);
    put_number(fields, activity->batch);
    put_optional(fields, activity->sample);
    put_optional(fields, activity->worker);
}

int64_t ls_stage_begin(const char* name) {
    if (!ls_is_recording()) return 0;
    struct fields fields = {0};
    put_stage(&fields, name);
    log_record(LS_STAGE_BEGAN, &fields);
    return now_ns();
}

void ls_stage_end(const char* name, int64_t began) {
    if (!ls_is_recording()) return;
    struct fields fields = {0};
    put_stage(&fields, name);
    put_number(&fields, (uint64_t)(now_ns() - began));
    log_record(LS_STAGE_ENDED, &fields);
}
