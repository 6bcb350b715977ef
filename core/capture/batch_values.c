#include "core/capture/batch_values.h"

#include "core/capture/pause_control.h"
#include "core/capture/system.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    /* After each preview comes a rest that many times as long. */
    REST_FACTOR = 19,
    SMALLEST_SIDE = 8
};

static _Thread_local int64_t wanted_ns;
static _Thread_local int64_t next_preview_ns;

/* The part of a tensor that is copied. */
struct excerpt {
    int64_t shape[LS_VALUES_MAX_RANK];
    int64_t steps[LS_VALUES_MAX_RANK];
    uint64_t bytes;
};

static bool has_data(const struct tensor_values* tensor) {
    return tensor->data && tensor->rank <= LS_VALUES_MAX_RANK;
}

/* A double, since an expanded tensor can have more elements than any integer counts. */
static double part_bytes(const struct tensor_values* tensor, const int64_t* shape) {
    double bytes = has_data(tensor) ? (double)tensor->item_bytes : 0;
    for (size_t axis = 0; axis < tensor->rank && bytes > 0; ++axis) bytes *= (double)shape[axis];
    return bytes;
}

/* The longest from `first` on, other than `except`. Negative if none is longer than `floor`. */
static int longest_axis(const struct excerpt* part, size_t rank, int first, int except, int64_t floor) {
    int longest = -1;
    for (int axis = first; axis < (int)rank; ++axis) {
        if (axis != except && part->shape[axis] > (longest < 0 ? floor : part->shape[longest])) longest = axis;
    }
    return longest;
}

/* A picture is thinned evenly. Whatever is still too large loses its end, and the batch its samples last of all. */
static struct excerpt excerpt_within(const struct tensor_values* tensor, double allowed_bytes) {
    struct excerpt part = {0};
    if (!has_data(tensor)) return part;
    for (size_t axis = 0; axis < tensor->rank; ++axis) {
        part.shape[axis] = tensor->shape[axis];
        part.steps[axis] = 1;
    }
    const int first = tensor->slot < 0 ? 1 : 0;
    const int longer = longest_axis(&part, tensor->rank, first, -1, SMALLEST_SIDE);
    const int sides[2] = {longer, longest_axis(&part, tensor->rank, first, longer, SMALLEST_SIDE)};
    for (int64_t step = 2; sides[1] >= 0 && part.shape[sides[1]] > SMALLEST_SIDE; step += 1 + step / 16) {
        if (part_bytes(tensor, part.shape) <= allowed_bytes) break;
        for (int side = 0; side < 2; ++side) {
            part.steps[sides[side]] = step;
            part.shape[sides[side]] = (tensor->shape[sides[side]] + step - 1) / step;
        }
    }
    while (part_bytes(tensor, part.shape) > allowed_bytes) {
        int axis = longest_axis(&part, tensor->rank, first, -1, SMALLEST_SIDE);
        if (axis < 0) axis = longest_axis(&part, tensor->rank, 0, -1, 1);
        if (axis < 0) break;
        part.shape[axis] -= (part.shape[axis] + 3) / 4;
    }
    part.bytes = (uint64_t)part_bytes(tensor, part.shape);
    return part;
}

static double total_bytes(const struct batch_values* values) {
    double bytes = 0;
    for (size_t index = 0; index < values->count; ++index)
        bytes += part_bytes(&values->tensors[index], values->tensors[index].shape);
    return bytes;
}

struct budget {
    double bytes;
    double wanted_bytes;
    size_t tensors;
};

/* An eighth of the budget is shared equally, so that labels and the like stay whole, and the rest by size. */
static struct excerpt excerpt_of(const struct tensor_values* tensor, struct budget budget) {
    const double bytes = part_bytes(tensor, tensor->shape);
    if (budget.wanted_bytes <= budget.bytes) return excerpt_within(tensor, bytes);
    return excerpt_within(tensor, budget.bytes / 8 * (1 / (double)budget.tensors + 7 * bytes / budget.wanted_bytes));
}

static unsigned char* copy_axis(unsigned char* out, const unsigned char* in, const struct tensor_values* tensor,
                                const struct excerpt* part, size_t axis) {
    const size_t item = tensor->item_bytes;
    if (axis == tensor->rank) return mempcpy(out, in, item);
    const int64_t count = part->shape[axis];
    const int64_t jump = tensor->data_strides[axis] * part->steps[axis];
    const bool is_last = axis + 1 == tensor->rank;
    if (is_last && jump == (int64_t)item) return mempcpy(out, in, (size_t)count * item);
    for (int64_t index = 0; index < count; ++index, in += jump)
        out = is_last && item == 4 ? mempcpy(out, in, 4) : copy_axis(out, in, tensor, part, axis + 1);
    return out;
}

/* Returns the size of the data that will follow it. */
static uint64_t put_header(struct fields* out, const struct batch_values* values, struct budget budget) {
    uint64_t data_bytes = 0;
    struct fields header = {0};
    put_number(&header, budget.wanted_bytes <= budget.bytes);
    put_text(&header, values->mean);
    put_text(&header, values->deviation);
    put_number(&header, values->count);
    for (const struct tensor_values* tensor = values->tensors; tensor < values->tensors + values->count; ++tensor) {
        const struct excerpt part = excerpt_of(tensor, budget);
        struct fields entry = {0};
        put_text(&entry, tensor->name);
        put_text(&entry, tensor->dtype);
        put_number(&entry, tensor->item_bytes);
        put_shape(&entry, tensor->shape, tensor->rank);
        put_shape(&entry, tensor->strides, tensor->rank);
        put_text(&entry, tensor->device);
        put_number(&entry, tensor->storage);
        put_number(&entry, tensor->storage_bytes);
        put_number(&entry, tensor->storage_offset);
        put_number(&entry, if_known(tensor->slot).coded);
        put_number(&entry, has_data(tensor));
        put_shape(&entry, part.shape, has_data(tensor) ? tensor->rank : 0);
        put_shape(&entry, part.steps, has_data(tensor) ? tensor->rank : 0);
        put_group(&header, &entry);
        data_bytes += part.bytes;
    }
    put_text(&header, values->about);
    put_group(out, &header);
    return data_bytes;
}

static void copy_values(unsigned char* out, const struct fields* header, const struct batch_values* values,
                        struct budget budget) {
    out = mempcpy(out, fields_bytes(header), header->size);
    for (const struct tensor_values* tensor = values->tensors; tensor < values->tensors + values->count; ++tensor) {
        const struct excerpt part = excerpt_of(tensor, budget);
        if (part.bytes > 0) out = copy_axis(out, tensor->data, tensor, &part, 0);
    }
}

static void write_for_window(const struct batch_values* values, struct budget budget) {
    char unfinished[64];
    char finished[64];
    const char* extension = values->is_of_stages ? LS_STAGES_EXTENSION : LS_VALUES_EXTENSION;
    snprintf(unfinished, sizeof unfinished, LS_VALUES_FOLDER "/%" PRIu64 "%s~", values->batch, extension);
    snprintf(finished, sizeof finished, LS_VALUES_FOLDER "/%" PRIu64 "%s", values->batch, extension);
    struct fields header = {0};
    const uint64_t data_bytes = put_header(&header, values, budget);
    ++own_work_depth;
    unsigned char* file = header.failed ? NULL : map_new_file(unfinished, header.size + data_bytes);
    if (file) copy_values(file, &header, values, budget);
    unmap_pages(file, header.size + data_bytes);
    finish_new_file(unfinished, file ? finished : NULL);
    --own_work_depth;
    release_fields(&header);
    COUNT_SHARED(log_control->pausing.untaken_values);
}

static void write_for_trace(const struct batch_values* values, struct budget budget) {
    struct fields header = {0};
    const uint64_t data_bytes = put_header(&header, values, budget);
    const uint64_t room_bytes = header.size + data_bytes + 3 * (uint64_t)MAX_VARINT_BYTES;
    unsigned char* record = header.failed ? NULL : map_zeros(room_bytes);
    if (record) {
        unsigned char* start = write_varint(write_varint(record, values->batch), header.size + data_bytes);
        copy_values(start, &header, values, budget);
        const unsigned char* end = write_varint(start + header.size + data_bytes, values->is_of_stages);
        log_bytes(kind_of_contents_kept, record, (size_t)(end - record), NULL);
    }
    unmap_pages(record, room_bytes);
    release_fields(&header);
}

static bool does_window_want(bool is_held) {
    const struct ls_pause_control* pausing = &log_control->pausing;
    return LOAD_SHARED(pausing->is_watched) &&
           (is_held || (wanted_ns >= next_preview_ns && LOAD_SHARED(pausing->untaken_values) < LS_VALUES_MAX_UNTAKEN));
}

bool are_values_wanted(bool is_held) {
    if (!ls_is_recording()) return false;
    wanted_ns = now_ns();
    return LOAD_SHARED(log_control->pausing.keeps_values) || does_window_want(is_held);
}

int how_much_are_stages_wanted(uint64_t number) {
    if (!ls_is_recording()) return 0;
    const struct ls_pause_control* pausing = &log_control->pausing;
    const uint64_t run_to = LOAD_SHARED(pausing->run_to_batch);
    if (LOAD_SHARED(pausing->stop_at_batch) == number + 1 ||
        (run_to == 0 ? LOAD_SHARED(pausing->is_holding) != 0 : run_to <= number + 1))
        return 2;
    return LOAD_SHARED(pausing->is_watched) || LOAD_SHARED(pausing->keeps_values);
}

void hand_over_values(const struct batch_values* values) {
    const int callers_errno = errno;
    const struct budget preview = {LS_VALUES_PREVIEW_BYTES, total_bytes(values), values->count};
    if (LOAD_SHARED(log_control->pausing.keeps_values)) write_for_trace(values, preview);
    /* A worker may load its first batches before the window has come. */
    const bool is_awaited = values->is_of_stages && LOAD_SHARED(log_control->pausing.is_holding);
    if (is_awaited || (values->is_held && does_window_want(true))) {
        write_for_window(values, (struct budget){LS_VALUES_HELD_BYTES, preview.wanted_bytes, preview.tensors});
    } else if (does_window_want(false)) {
        write_for_window(values, preview);
        next_preview_ns = now_ns() + REST_FACTOR * (now_ns() - wanted_ns);
    }
    errno = callers_errno;
}
