#include "core/capture/preload/gpu/torch_allocator.h"

#include "core/capture/log.h"
#include "core/capture/preload/gpu/devices.h"
#include "core/capture/preload/gpu/hook_copies.h"
#include "core/capture/stack_slots.h"

enum { GPU_PAGE_BYTES = 2 << 20 };

/* PyTorch's c10::Device. */
struct torch_device {
    int8_t type;
    int8_t index;
};

/* What has led up to the thread's next report. */
static _Thread_local struct {
    struct trace_entry entry; /* Of the request, the free or the failure. Its size is 0 if there is none. */
    const void* new_segment;
    size_t new_segment_bytes;
    bool was_refused;
} pending;

static bool are_entries_doubted;
static uint64_t live_gpu_bytes;

EXPORTED bool ls_hook_uses_gpu(void) {
    return is_any_device_announced();
}

EXPORTED uint64_t ls_hook_live_gpu_bytes(void) {
    return __atomic_load_n(&live_gpu_bytes, __ATOMIC_RELAXED);
}

static struct optional optional_pool_of(const struct trace_entry* entry) {
    const bool is_pool = (entry->pool[0] | entry->pool[1]) >> 32 == 0 && (entry->pool[0] == 0 || entry->pool[1] == 0);
    return is_pool ? present(entry->pool[0] << 32 | entry->pool[1]) : absent();
}

void note_segment_request(const void* segment, size_t bytes) {
    pending.new_segment = segment;
    pending.new_segment_bytes = bytes;
    pending.was_refused |= !segment;
}

void log_segment_release(const void* segment, size_t bytes) {
    struct stack callers;
    capture_stack(&callers);
    LOG_EVENT_AT(&callers, gpu_released, .address = (uintptr_t)segment, .bytes = bytes,
                 .is_inside_request = is_inside_request(&callers), .follows_refusal = pending.was_refused);
}

void note_trace_entry(const struct trace_entry* entry) {
    if (__atomic_load_n(&are_entries_doubted, __ATOMIC_RELAXED) || !is_gpu_recorded()) return;
    const bool is_whole_pages = entry->bytes > 0 && (entry->address | entry->bytes) % GPU_PAGE_BYTES == 0;
    switch (entry->action) {
    case TRACED_ALLOCATION:
    case TRACED_FREE_REQUEST:
    case TRACED_FAILURE: pending.entry = *entry; break;
    case TRACED_FREE_COMPLETION:
        if (pending.entry.bytes > 0 && pending.entry.action == TRACED_FREE_REQUEST &&
            pending.entry.address == entry->address)
            pending.entry.bytes = 0;
        else
            LOG_EVENT_AT(NULL, gpu_freed, .address = entry->address);
        break;
    /* A pool with an allocator of its own does not go through cudaMalloc and cudaFree. */
    case TRACED_SEGMENT_ALLOCATION:
        if (!pending.new_segment) note_segment_request((const void*)entry->address, entry->bytes);
        break;
    case TRACED_SEGMENT_FREE: log_segment_release((const void*)entry->address, 0); break;
    case TRACED_SEGMENT_MAP:
        if (!is_whole_pages) break;
        announce_device(entry->device, allocators_code());
        LOG_EVENT(gpu_reserved, .device = (uint64_t)entry->device, .address = entry->address, .bytes = entry->bytes,
                  .is_expandable = true, .stream = entry->stream, .private_pool = optional_pool_of(entry));
        break;
    case TRACED_SEGMENT_UNMAP:
        if (is_whole_pages) log_segment_release((const void*)entry->address, entry->bytes);
        break;
    default: break;
    }
}

/* Null unless the thread's entry is of that action. Either way the next report starts afresh. */
static const struct trace_entry* take_entry(enum trace_action action, struct trace_entry* room) {
    *room = pending.entry;
    pending.entry.bytes = 0;
    pending.was_refused = false;
    return room->bytes > 0 && room->action == (int)action ? room : NULL;
}

static void log_gpu_allocation(int device, uintptr_t block, size_t bytes) {
    struct trace_entry room;
    const struct trace_entry* entry = take_entry(TRACED_ALLOCATION, &room);
    if (!entry || entry->address != block || entry->device != device || entry->bytes > bytes) {
        __atomic_store_n(&are_entries_doubted, true, __ATOMIC_RELAXED);
        entry = NULL;
    }
    const uint64_t stream = entry ? entry->stream : 0;
    const struct optional pool = entry ? optional_pool_of(entry) : absent();
    const bool has_new_segment = (uintptr_t)pending.new_segment == block;
    pending.new_segment = NULL;

    struct stack callers;
    capture_stack(&callers);
    const int callers_errno = enter_log();
    if (callers_errno < 0) return;
    const uint32_t slot = slot_of_stack(&callers);
    if (has_new_segment)
        APPEND_EVENT(slot, gpu_reserved, .device = (uint64_t)device, .address = block,
                     .bytes = pending.new_segment_bytes, .is_expandable = false, .stream = stream,
                     .private_pool = pool);
    APPEND_EVENT(slot, gpu_allocated, .device = (uint64_t)device, .address = block, .bytes = bytes,
                 .requested_bytes = entry ? present(entry->bytes) : absent(), .stream = stream, .private_pool = pool);
    __atomic_add_fetch(&live_gpu_bytes, bytes, __ATOMIC_RELAXED);
    leave_log(callers_errno);
}

static void log_free(uintptr_t block, size_t bytes) {
    struct trace_entry room;
    const struct trace_entry* unfinished = take_entry(TRACED_FREE_REQUEST, &room);
    /* Its table is seldom in the caches. Here the wait for it overlaps the walk of the stack. */
    forget_copy(block);
    struct stack callers;
    capture_stack(&callers);
    const int callers_errno = enter_log();
    if (callers_errno < 0) return;
    APPEND_EVENT(slot_of_stack(&callers), gpu_freed, .address = block,
                 .is_deferred = unfinished && unfinished->address == block);
    __atomic_sub_fetch(&live_gpu_bytes, bytes, __ATOMIC_RELAXED);
    leave_log(callers_errno);
}

// NOLINTBEGIN(bugprone-reserved-identifier): mangled names

/* c10::reportMemoryUsageToProfiler, which the allocator calls with no profiler running. A free's size is negative. */
EXPORTED void _ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE(void* block, int64_t bytes, size_t allocated_bytes,
                                                                    size_t reserved_bytes, struct torch_device device) {
    if (device.type == CUDA_DEVICE_TYPE && is_gpu_recorded()) {
        announce_device(device.index, __builtin_return_address(0));
        if (bytes > 0) log_gpu_allocation(device.index, (uintptr_t)block, (size_t)bytes);
        if (bytes < 0) log_free((uintptr_t)block, (size_t)-bytes);
    }
    NEXT_FOR_CALLER(_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE)
    (block, bytes, allocated_bytes, reserved_bytes, device);
}

/* c10::reportOutOfMemoryToProfiler. */
EXPORTED void _ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE(int64_t bytes, size_t allocated_bytes,
                                                                  size_t reserved_bytes, struct torch_device device) {
    if (device.type == CUDA_DEVICE_TYPE && is_gpu_recorded()) {
        announce_device(device.index, __builtin_return_address(0));
        struct trace_entry room;
        const struct trace_entry* entry = take_entry(TRACED_FAILURE, &room);
        if (entry && entry->device != device.index) entry = NULL;
        LOG_EVENT(gpu_refused, .device = (uint64_t)device.index, .bytes = (uint64_t)bytes,
                  .device_free_bytes = entry ? present(entry->address) : absent(), .stream = entry ? entry->stream : 0);
    }
    NEXT_FOR_CALLER(_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE)(bytes, allocated_bytes, reserved_bytes,
                                                                         device);
}

/* AcceleratorAllocatorConfig::parseArgs, which gets the environment's options and those that the program sets later. A
 * std::string begins with the address of its text. */
#define PARSE_OPTIONS                                                                                                  \
    _ZN3c1016CachingAllocator26AcceleratorAllocatorConfig9parseArgsERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE
EXPORTED void PARSE_OPTIONS(void* configuration, const char* const* text) {
    NEXT_FOR_CALLER(PARSE_OPTIONS)(configuration, text);
    note_allocator_settings(*text);
}

/* CUDAAllocatorConfig::parseArgs, its forerunner. */
EXPORTED void _ZN3c104cuda20CUDACachingAllocator19CUDAAllocatorConfig9parseArgsEPKc(void* configuration,
                                                                                    const char* text) {
    NEXT_FOR_CALLER(_ZN3c104cuda20CUDACachingAllocator19CUDAAllocatorConfig9parseArgsEPKc)(configuration, text);
    note_allocator_settings(text);
}

// NOLINTEND(bugprone-reserved-identifier)
