#include "core/capture/loop_annotations.h"

#include "core/capture/batch_values.h"
#include "core/capture/pause_control.h"
#include "core/capture/system.h"
#include "core/capture/tensors.h"

enum { MAX_EXPECTED = 1024, MAX_SHOWN = 4096 };

static struct ls_pause_mark expected[MAX_EXPECTED]; /* A ring. */
static uint64_t expected_count;
static _Thread_local ls_id awaited_loader;

void expect_batch(ls_id loader, ls_id batch, uint64_t number) {
    struct ls_pause_mark* mark = &expected[COUNT_SHARED(expected_count) % MAX_EXPECTED];
    STORE_SHARED(mark->loader, loader);
    STORE_SHARED(mark->batch_number, number);
    STORE_SHARED(mark->batch, batch);
}

static bool arrive(ls_id batch) {
    const uint64_t count = LOAD_SHARED(expected_count);
    for (uint64_t age = 1; age <= count && age <= MAX_EXPECTED; ++age) {
        const struct ls_pause_mark* mark = &expected[(count - age) % MAX_EXPECTED];
        if (LOAD_SHARED(mark->batch) == batch)
            return pause_arrive(LOAD_SHARED(mark->loader), batch, (int64_t)LOAD_SHARED(mark->batch_number));
    }
    /* Another process loaded it. */
    return pause_arrive(awaited_loader, batch, LS_UNKNOWN);
}

static const char* name_of(enum ls_dtype dtype) {
    static const char* const names[] = {
        "unknown",         "bool",          "int8",   "int16",    "int32",         "int64",           "uint8",
        "uint16",          "uint32",        "uint64", "float16",  "float32",       "float64",         "complex64",
        "complex128",      "uint8",         "string", "bfloat16", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2",
        "float8_e5m2fnuz", "float8_e8m0fnu"};
    return names[(size_t)dtype < COUNT_OF(names) ? dtype : LS_DTYPE_NONE];
}

struct strides {
    int64_t in_elements[MAX_RANK];
    int64_t in_bytes[MAX_RANK];
};

static struct tensor_values values_of(const struct ls_shown* shown, struct strides* strides) {
    const struct ls_tensor* tensor = &shown->tensor;
    const uint64_t item_bytes = bytes_of(tensor->dtype, NULL, 0);
    find_strides(tensor, strides->in_elements);
    for (size_t axis = 0; axis < tensor->rank; ++axis)
        strides->in_bytes[axis] = strides->in_elements[axis] * (int64_t)item_bytes;
    return (struct tensor_values){.name = tensor->field ? tensor->field : "batch",
                                  .dtype = name_of(tensor->dtype),
                                  .device = tensor->device ? tensor->device : "cpu",
                                  .data = item_bytes > 0 ? tensor->data : NULL,
                                  .item_bytes = item_bytes,
                                  .rank = tensor->rank,
                                  .shape = tensor->shape,
                                  .strides = strides->in_elements,
                                  .data_strides = strides->in_bytes,
                                  .storage = (uintptr_t)shown->storage,
                                  .storage_bytes = shown->storage_bytes,
                                  .storage_offset = shown->storage_offset,
                                  .slot = shown->slot};
}

static void show(ls_id batch, bool is_held, const struct ls_shown* shown, size_t count) {
    const size_t room_bytes = count * (sizeof(struct tensor_values) + sizeof(struct strides));
    struct tensor_values* tensors = map_zeros(room_bytes);
    if (!tensors) return;
    struct strides* strides = (struct strides*)(tensors + count);
    struct batch_values values = {.batch = batch, .is_held = is_held, .tensors = tensors};
    for (size_t at = 0; at < count; ++at) {
        if (is_well_formed(&shown[at].tensor)) tensors[values.count++] = values_of(&shown[at], &strides[at]);
    }
    hand_over_values(&values);
    unmap_pages(tensors, room_bytes);
}

int64_t ls_wait_begin(ls_id loader) {
    if (!ls_is_recording()) return 0;
    awaited_loader = loader;
    LOG_EVENT(wait_began, .loader = loader);
    return now_ns();
}

void ls_batch_deliver_showing(ls_id batch, int64_t wait_began, const struct ls_shown* tensors, size_t count) {
    if (batch == 0 || !ls_is_recording()) return;
    const uint64_t wait_ns = (uint64_t)(now_ns() - wait_began);
    const bool is_held = arrive(batch);
    if (tensors && count > 0 && are_values_wanted(is_held))
        show(batch, is_held, tensors, count < MAX_SHOWN ? count : MAX_SHOWN);
    LOG_EVENT(batch_delivered, .batch = batch, .wait_ns = wait_ns);
    if (is_held) pause_wait();
}

void ls_batch_deliver(ls_id batch, int64_t wait_began) {
    ls_batch_deliver_showing(batch, wait_began, NULL, 0);
}

void ls_batch_consume(ls_id batch) {
    if (batch != 0 && ls_is_recording()) LOG_EVENT(batch_consumed, .batch = batch);
}

void ls_wait_end(ls_id loader) {
    if (ls_is_recording()) LOG_EVENT(wait_ended, .loader = loader);
}
