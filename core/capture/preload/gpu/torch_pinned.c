#include "core/capture/preload/gpu/torch_pinned.h"

#include "core/capture/log.h"
#include "core/capture/preload/gpu/devices.h"

#include <dlfcn.h>
#include <string.h>

enum {
    /* A virtual table has its object's offset and type before it. c10::Allocator's two destructors come first in it. */
    WORDS_BEFORE_TABLE = 2,
    ALLOCATE_SLOT = 2,
    COPIED_SLOTS = 64
};

/* PyTorch's DataPtr. */
struct data_pointer {
    void* data;
    void (*release)(void* handle);
    void* handle;
    uint16_t device;
};

struct allocator {
    const any_function* table;
};

static struct data_pointer (*next_allocate)(struct allocator* allocator, size_t bytes);
static void (*next_release)(void* handle);
static _Thread_local bool is_requesting;

bool take_pinned_request(void) {
    const bool was_requesting = is_requesting;
    is_requesting = false;
    return was_requesting;
}

static void release(void* handle) {
    if (is_gpu_recorded()) LOG_EVENT(pinned_freed, .handle = (uintptr_t)handle);
    __atomic_load_n(&next_release, __ATOMIC_RELAXED)(handle);
}

static bool are_in_one_module(const void* first, const void* second) {
    Dl_info modules[2];
    return dladdr(first, &modules[0]) && dladdr(second, &modules[1]) && modules[0].dli_fbase == modules[1].dli_fbase;
}

/* The allocator has one function that releases all its blocks. Another layout would have the handle in that place. */
static bool is_its_release(void (*function)(void*)) {
    if (!__atomic_load_n(&next_release, __ATOMIC_RELAXED) &&
        are_in_one_module((const void*)(uintptr_t)function, (const void*)(uintptr_t)next_allocate))
        __atomic_store_n(&next_release, function, __ATOMIC_RELAXED);
    return function == __atomic_load_n(&next_release, __ATOMIC_RELAXED);
}

static struct data_pointer allocate(struct allocator* allocator, size_t bytes) {
    is_requesting = true;
    struct data_pointer block = next_allocate(allocator, bytes);
    is_requesting = false;
    if (block.data && block.handle && is_gpu_recorded() && is_its_release(block.release)) {
        LOG_EVENT(pinned_allocated, .address = (uintptr_t)block.data, .requested_bytes = bytes,
                  .handle = (uintptr_t)block.handle);
        block.release = release;
    }
    return block;
}

/* Nothing between a request and its pages is exported, so the allocator is given a copy of its virtual table. */
static struct allocator* tap(struct allocator* allocator) {
    static bool is_tapped;
    static any_function table[WORDS_BEFORE_TABLE + COPIED_SLOTS];
    if (!allocator || __atomic_load_n(&is_tapped, __ATOMIC_RELAXED) || !is_gpu_recorded() ||
        __atomic_exchange_n(&is_tapped, true, __ATOMIC_RELAXED) ||
        !are_in_one_module((const void*)allocator->table, (const void*)(allocator->table + COPIED_SLOTS)))
        return allocator;
    memcpy((void*)table, (const void*)(allocator->table - WORDS_BEFORE_TABLE), sizeof table);
    next_allocate = (__typeof__(next_allocate))allocator->table[ALLOCATE_SLOT];
    table[WORDS_BEFORE_TABLE + ALLOCATE_SLOT] = (any_function)allocate;
    __atomic_store_n(&allocator->table, table + WORDS_BEFORE_TABLE, __ATOMIC_RELEASE);
    return allocator;
}

// NOLINTBEGIN(bugprone-reserved-identifier): mangled names

/* at::getHostAllocator. */
EXPORTED struct allocator* _ZN2at16getHostAllocatorEN3c1010DeviceTypeE(int8_t device_type) {
    struct allocator* allocator = NEXT_FOR_CALLER(_ZN2at16getHostAllocatorEN3c1010DeviceTypeE)(device_type);
    return device_type == CUDA_DEVICE_TYPE ? tap(allocator) : allocator;
}

/* at::cuda::getCachingHostAllocator, its forerunner. */
EXPORTED struct allocator* _ZN2at4cuda23getCachingHostAllocatorEv(void) {
    return tap(NEXT_FOR_CALLER(_ZN2at4cuda23getCachingHostAllocatorEv)());
}

// NOLINTEND(bugprone-reserved-identifier)
