#include "core/capture/log_detail.h"

#include "core/capture/log.h"

#include <string.h>

/* A batch turns terse after one of its samples, and stays so to its end. Its later stages are dropped, and its samples
 * are gathered into few records, at some 4 bytes each in the place of 150. */
static _Thread_local struct {
    bool is_terse;
    unsigned open_dropped_stages;
    uint64_t batch;
    uint64_t next_slot;
    uint64_t last_sample;
    size_t bytes;
    unsigned char held[256];
} abridged;

static uint64_t take_varint(const unsigned char** next, const unsigned char* end) {
    uint64_t value = 0;
    for (unsigned shift = 0; *next < end && shift < 64; shift += 7) {
        const unsigned char byte = *(*next)++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) break;
    }
    return value;
}

static void write_held_samples(void) {
    if (abridged.bytes > 0) append_record(kind_of_samples_packed, 0, abridged.held, abridged.bytes);
    abridged.bytes = 0;
}

static bool hold_sample(const unsigned char* next, const unsigned char* end) {
    const uint64_t batch = take_varint(&next, end);
    const uint64_t slot = take_varint(&next, end);
    const uint64_t sample = take_varint(&next, end);
    /* Fields that are left off the end read as zeros. */
    while (end > next && end[-1] == 0) --end;
    const size_t rest_bytes = (size_t)(end - next);
    const size_t most_bytes = 4 * (size_t)MAX_VARINT_BYTES + rest_bytes;
    if (batch != abridged.batch || slot != abridged.next_slot || abridged.bytes + most_bytes > sizeof abridged.held)
        write_held_samples();
    if (most_bytes > sizeof abridged.held) return false;

    unsigned char* out = abridged.held + abridged.bytes;
    if (abridged.bytes == 0) {
        out = write_varint(write_varint(out, batch), slot);
        abridged.last_sample = 0;
    }
    const uint64_t step = sample - abridged.last_sample;
    out = write_varint(write_varint(out, step << 1 ^ -(step >> 63)), rest_bytes);
    memcpy(out, next, rest_bytes);
    abridged.bytes = (size_t)(out - abridged.held) + rest_bytes;
    abridged.batch = batch;
    abridged.next_slot = slot + 1;
    abridged.last_sample = sample;
    return true;
}

static bool gives_up_detail_at(const uint64_t* threshold_bytes) {
    return backlog_bytes() > __atomic_load_n(threshold_bytes, __ATOMIC_RELAXED) && !log_control->backlog.is_awaited;
}

bool abridge_record(unsigned kind, const void* fields, size_t bytes) {
    if (!abridged.is_terse) {
        if (kind == kind_of_sample_read && gives_up_detail_at(&log_control->backlog.terse_bytes) &&
            thread_activity()->batch != 0) {
            abridged.is_terse = true;
            abridged.open_dropped_stages = 0;
            __atomic_add_fetch(&log_control->backlog.terse_batches, 1, __ATOMIC_RELAXED);
        }
        return false;
    }
    if (kind == kind_of_stage_began) ++abridged.open_dropped_stages;
    if (kind == kind_of_stage_began || kind == kind_of_stage_changed || kind == kind_of_file_opened) return true;
    if (kind == kind_of_stage_ended && abridged.open_dropped_stages > 0) {
        --abridged.open_dropped_stages;
        return true;
    }
    if (kind == kind_of_sample_read) return hold_sample(fields, (const unsigned char*)fields + bytes);
    write_held_samples();
    if (kind == kind_of_batch_ready || kind == kind_of_batch_began) abridged.is_terse = false;
    return false;
}

void forget_held_samples(void) {
    abridged.is_terse = false;
    abridged.bytes = 0;
}

bool skips_new_block(void) {
    if (own_work_depth > 0 || !gives_up_detail_at(&log_control->backlog.crowded_bytes)) return false;
    __atomic_add_fetch(&log_control->backlog.skipped_blocks, 1, __ATOMIC_RELAXED);
    return true;
}
