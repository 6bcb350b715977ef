#include "core/capture/checked_memory.h"
#include "core/capture/log.h"
#include "core/capture/tensors.h"

ls_id ls_create(enum ls_role role, const char* type, const char* name, enum ls_origin origin, ls_id source) {
    if (!ls_is_recording()) return 0;
    const ls_id object = new_id();
    struct fields fields = {0};
    put_number(&fields, object);
    put_number(&fields, role);
    put_text(&fields, type);
    put_text(&fields, name);
    put_number(&fields, origin);
    put_number(&fields, source);
    put_number(&fields, thread_activity()->batch);
    log_record(LS_OBJECT_CREATED, &fields);
    return object;
}

static bool is_recorded_object(ls_id object) {
    return ls_is_recording() && is_own(object);
}

void ls_destroy(ls_id object) {
    if (is_recorded_object(object)) LOG_NUMBERS(LS_OBJECT_DESTROYED, object);
}

void ls_link(ls_id holder, ls_id target, enum ls_relation relation) {
    if (is_recorded_object(holder) && is_own(target)) LOG_NUMBERS(LS_LINKED, holder, target, relation);
}

void ls_unlink(ls_id holder, ls_id target) {
    if (is_recorded_object(holder) && is_own(target)) LOG_NUMBERS(LS_UNLINKED, holder, target);
}

static void log_handle(unsigned kind, const char* type, uint64_t value, ls_id object) {
    struct fields fields = {0};
    put_text(&fields, type);
    put_number(&fields, value);
    put_number(&fields, object);
    log_record(kind, &fields);
}

ls_id ls_handle_create(const char* type, const char* name, uint64_t value) {
    const ls_id object = ls_create(LS_ROLE_OWNER, type, name, LS_ORIGIN_NEW, 0);
    if (object != 0) log_handle(LS_HANDLE_CREATED, type, value, object);
    return object;
}

/* The recorder knows which object that is. */
void ls_handle_dispose(const char* type, uint64_t value) {
    if (ls_is_recording()) log_handle(LS_HANDLE_DISPOSED, type, value, 0);
}

static void put_sample(struct fields* out, const struct ls_sample* sample, uint64_t data_bytes, uint64_t slot_bytes) {
    const struct place place = place_to_log(sample->data);
    struct fields group = {0};
    put_number(&group, place.block);
    put_number(&group, place.offset);
    put_shape(&group, sample->extent, sample->rank);
    put_number(&group, data_bytes);
    put_number(&group, slot_bytes);
    put_number(&group, sample->relation);
    put_group(out, &group);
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

    struct fields fields = {0};
    put_number(&fields, object);
    put_number(&fields, tensor->field ? thread_activity()->batch : 0);
    put_text(&fields, tensor->field);
    put_number(&fields, tensor->dtype);
    put_shape(&fields, tensor->shape, tensor->rank);
    put_shape(&fields, strides, is_list ? 0 : tensor->rank);
    put_text(&fields, tensor->layout);
    put_number(&fields, collation);
    put_number(&fields, is_list ? data || count == 0 : is_dense);
    put_number(&fields, place.block);
    put_number(&fields, place.offset);
    put_number(&fields, count);
    for (size_t slot = 0; slot < count && !fields.failed; ++slot) {
        const uint64_t slot_bytes = bytes_of(tensor->dtype, tensor->shape + 1, tensor->rank - 1);
        const uintptr_t offset = slot * (uint64_t)strides[0] * bytes_of(tensor->dtype, NULL, 0);
        const struct ls_sample slice = {data ? (const void*)((uintptr_t)data + offset) : NULL, tensor->rank - 1,
                                        tensor->shape + 1, LS_ALIASES};
        const struct ls_sample* sample = samples ? &samples[slot] : &slice;
        const uint64_t data_bytes = bytes_of(tensor->dtype, sample->extent, sample->rank);
        put_sample(&fields, sample, data_bytes, is_list ? data_bytes : slot_bytes);
    }
    put_text(&fields, tensor->device);
    log_record(LS_TENSOR_DESCRIBED, &fields);
}

void ls_describe(ls_id object, const struct ls_tensor* tensor) {
    describe(object, tensor, tensor && tensor->field ? LS_COLLATION_STACK : LS_COLLATION_NONE, NULL);
}

void ls_describe_ragged(ls_id object, const struct ls_tensor* tensor, enum ls_collation collation,
                        const struct ls_sample* samples) {
    describe(object, tensor, collation, samples);
}
