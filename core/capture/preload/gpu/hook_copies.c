#include "core/capture/preload/gpu/hook_copies.h"

#include "core/capture/pause_control.h"
#include "core/capture/system.h"

enum { REMEMBERED_COPIES = 4096, READING_SLOTS = 512 };
enum { DEVICE_TO_HOST = 2, PORTABLE = 1 }; /* Of cudaMemcpyKind, and of cudaHostAlloc's flags. */

/* By where they went. One that takes another's slot only leaves that field of that batch untraced. */
static struct copy {
    uint64_t to;
    uint64_t from;
    int64_t time_ns;
    int64_t earlier_ns; /* Of the copy before it from the same address, or 0. */
} copies[REMEMBERED_COPIES];

/* The newest copy from each host address. */
static struct source {
    uint64_t from;
    int64_t time_ns;
} sources[REMEMBERED_COPIES];

static const struct cuda_runtime* copying_runtime;

static size_t slot_of_address(uint64_t address) {
    return mix_hash(0, address) % REMEMBERED_COPIES;
}

void remember_copy(const struct cuda_runtime* runtime, const void* to, const void* from) {
    const int64_t time_ns = now_ns();
    struct source* source = &sources[slot_of_address((uintptr_t)from)];
    const int64_t earlier_ns = LOAD_SHARED(source->from) == (uintptr_t)from ? LOAD_SHARED(source->time_ns) : 0;
    STORE_SHARED(source->from, (uintptr_t)from);
    STORE_SHARED(source->time_ns, time_ns);
    struct copy* copy = &copies[slot_of_address((uintptr_t)to)];
    STORE_SHARED(copy->from, (uintptr_t)from);
    STORE_SHARED(copy->time_ns, time_ns);
    STORE_SHARED(copy->earlier_ns, earlier_ns);
    STORE_SHARED(copy->to, (uintptr_t)to);
    STORE_SHARED(copying_runtime, runtime);
}

void forget_copy(uintptr_t to) {
    struct copy* copy = &copies[slot_of_address(to)];
    if (LOAD_SHARED(copy->to) == to) STORE_SHARED(copy->to, 0);
}

/* The host address that the block at `to` was copied from, or 0 if it was not. The times are those of that copy and of
 * the one before it from the same address. */
EXPORTED uint64_t ls_hook_source_of_copy(uint64_t to, int64_t times_ns[2]) {
    const struct copy* copy = &copies[slot_of_address(to)];
    times_ns[0] = LOAD_SHARED(copy->time_ns);
    times_ns[1] = LOAD_SHARED(copy->earlier_ns);
    return LOAD_SHARED(copy->to) == to ? LOAD_SHARED(copy->from) : 0;
}

/* Only a copy to pinned memory leaves the caller free to go on. The interpreter's lock guards these. */
static uint64_t* next_reading_slot(const struct cuda_runtime* runtime) {
    static uint64_t* slots;
    static uint64_t taken;
    if (taken++ == 0) {
        ++own_work_depth;
        if (!is_answered(runtime,
                         CALL_CUDA(runtime, CALL_cudaHostAlloc, &slots, READING_SLOTS * sizeof *slots, PORTABLE)))
            slots = NULL;
        --own_work_depth;
    }
    return slots ? &slots[taken % READING_SLOTS] : NULL;
}

/* Queues a copy of up to eight bytes behind the stream's work. Gives where they will arrive, which until then has all
 * its bits set, or else null. Nothing is added to a graph that is being captured. */
EXPORTED const void* ls_hook_read_later(const void* from, size_t bytes, void* stream) {
    const struct cuda_runtime* runtime = LOAD_SHARED(copying_runtime);
    int mode = RELAXED_CAPTURE_MODE;
    if (!runtime || bytes > sizeof(uint64_t) || !may_ask(runtime) ||
        !is_answered(runtime, CALL_CUDA(runtime, CALL_cudaThreadExchangeStreamCaptureMode, &mode)))
        return NULL;
    int is_captured = 0;
    const bool is_plain =
        is_answered(runtime, CALL_CUDA(runtime, CALL_cudaStreamIsCapturing, stream, &is_captured)) && !is_captured;
    uint64_t* slot = is_plain ? next_reading_slot(runtime) : NULL;
    if (slot) *slot = UINT64_MAX;
    const bool is_queued = slot && is_answered(runtime, CALL_CUDA(runtime, CALL_cudaMemcpyAsync, slot, from, bytes,
                                                                  DEVICE_TO_HOST, stream));
    CALL_CUDA(runtime, CALL_cudaThreadExchangeStreamCaptureMode, &mode);
    return is_queued ? slot : NULL;
}
