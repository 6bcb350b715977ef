#include "core/capture/checked_memory.h"
#include "core/capture/log.h"
#include "core/capture/tensors.h"

#include <stdlib.h>

ls_id ls_create(enum ls_role role, const char* type, const char* name, enum ls_origin origin, ls_id source) {
    if (!ls_is_recording()) return 0;
    const ls_id object = new_id();
    LOG_EVENT(object_created, .object = object, .role = role, .type = type, .name = name, .origin = origin,
              .source = source, .batch = thread_activity()->batch);
    return object;
}

static bool is_recorded_object(ls_id object) {
    return ls_is_recording() && is_own(object);
}

void ls_destroy(ls_id object) {
    if (is_recorded_object(object)) LOG_EVENT(object_destroyed, .object = object);
}

void ls_link(ls_id holder, ls_id target, enum ls_relation relation) {
    if (is_recorded_object(holder) && is_own(target))
        LOG_EVENT(linked, .holder = holder, .target = target, .relation = relation);
}

void ls_unlink(ls_id holder, ls_id target) {
    if (is_recorded_object(holder) && is_own(target)) LOG_EVENT(unlinked, .holder = holder, .target = target);
}

ls_id ls_handle_create(const char* type, const char* name, uint64_t value) {
    const ls_id object = ls_create(LS_ROLE_OWNER, type, name, LS_ORIGIN_NEW, 0);
    if (object != 0) LOG_EVENT(handle_created, .type = type, .value = value, .object = object);
    return object;
}

/* The recorder knows which object that is. */
void ls_handle_dispose(const char* type, uint64_t value) {
    if (ls_is_recording()) LOG_EVENT(handle_disposed, .type = type, .value = value);
}

static struct event_sample_placement placement_of(const struct ls_sample* sample, uint64_t data_bytes,
                                                  uint64_t slot_bytes) {
    const struct place place = place_to_log(sample->data);
    return (struct event_sample_placement){.block = place.block,
                                           .offset_bytes = place.offset,
                                           .extent = {sample->extent, sample->rank},
                                           .data_bytes = data_bytes,
                                           .slot_bytes = slot_bytes,
                                           .relation = sample->relation};
}

/* The start of a list whose samples lie back to back in one block, else null. */
static const void* start_if_contiguous(enum ls_dtype dtype, const struct ls_sample* samples, size_t count) {
    for (size_t slot = 1; slot < count; ++slot) {
        const struct ls_sample* before = &samples[slot - 1];
        const uintptr_t end = (uintptr_t)before->data + bytes_of(dtype, before->extent, before->rank);
        if ((uintptr_t)samples[slot].data != end) return NULL;
    }
    return count > 0 ? samples[0].data : NULL;
}

/* With no `samples`, a field's are the equal slices of its first axis. */
static void describe(ls_id object, const struct ls_tensor* tensor, enum ls_collation collation,
                     const struct ls_sample* samples) {
    if (!ls_is_recording() || (object != 0 && !is_own(object))) return;
    if (!is_well_formed(tensor)) return;
    if (collation == LS_COLLATION_LIST && !samples && tensor->rank > 0 && tensor->shape[0] > 0) return;
    const bool has_samples = collation != LS_COLLATION_NONE && tensor->rank > 0 && tensor->shape[0] > 0;
    const size_t count = has_samples ? (size_t)tensor->shape[0] : 0;
    const bool is_list = collation == LS_COLLATION_LIST;
    const void* data = is_list ? start_if_contiguous(tensor->dtype, samples, count) : tensor->data;
    const struct place place = place_to_log(data);
    int64_t strides[MAX_RANK];
    const bool is_dense = find_strides(tensor, strides);

    /* No record holds more, and a malformed shape may claim any number. */
    const size_t most_samples = LS_LOG_MAX_RECORD_BYTES / 8;
    ++own_work_depth;
    struct event_sample_placement* placements = count <= most_samples ? calloc(count + 1, sizeof *placements) : NULL;
    --own_work_depth;
    if (!placements) {
        log_missed("a tensor with millions of samples was not described", LS_EVIDENCE_LAYOUTS, LS_EXTENT_PART, 0, 0);
        return;
    }
    for (size_t slot = 0; slot < count; ++slot) {
        const uint64_t slot_bytes = bytes_of(tensor->dtype, tensor->shape + 1, tensor->rank - 1);
        const uintptr_t offset = slot * (uint64_t)strides[0] * bytes_of(tensor->dtype, NULL, 0);
        const struct ls_sample slice = {data ? (const void*)((uintptr_t)data + offset) : NULL, tensor->rank - 1,
                                        tensor->shape + 1, LS_ALIASES};
        const struct ls_sample* sample = samples ? &samples[slot] : &slice;
        const uint64_t data_bytes = bytes_of(tensor->dtype, sample->extent, sample->rank);
        placements[slot] = placement_of(sample, data_bytes, is_list ? data_bytes : slot_bytes);
    }
    LOG_EVENT(tensor_described, .object = object, .batch = tensor->field ? thread_activity()->batch : 0,
              .field = tensor->field, .dtype = tensor->dtype, .shape = {tensor->shape, tensor->rank},
              .strides = {strides, is_list ? 0 : tensor->rank}, .layout = tensor->layout, .collation = collation,
              .contiguous = is_list ? data || count == 0 : is_dense, .block = place.block, .offset_bytes = place.offset,
              .samples = {placements, count}, .device = tensor->device);
    free(placements);
}

void ls_describe(ls_id object, const struct ls_tensor* tensor) {
    describe(object, tensor, tensor && tensor->field ? LS_COLLATION_STACK : LS_COLLATION_NONE, NULL);
}

void ls_describe_ragged(ls_id object, const struct ls_tensor* tensor, enum ls_collation collation,
                        const struct ls_sample* samples) {
    describe(object, tensor, collation, samples);
}
