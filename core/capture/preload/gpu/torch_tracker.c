#include "core/capture/preload/gpu/torch_tracker.h"

#include "core/capture/log.h"
#include "core/capture/preload/gpu/devices.h"
#include "core/capture/preload/gpu/local_symbols.h"
#include "core/capture/preload/gpu/torch_allocator.h"

#include <errno.h>
#include <pthread.h>

#define NATIVE "3c104cuda20CUDACachingAllocator6Native22NativeCachingAllocator"
#define SUBSCRIBE_TO(entry) "_ZN" NATIVE "27attachAllocatorTraceTrackerESt8functionIFvRKN" entry "10TraceEntryEEE"

enum { ALLOCATOR, VIRTUAL_TABLE, SUBSCRIBE, OLDER_SUBSCRIBE, IS_ENABLED, FIRST_REQUEST };
static struct local_symbol symbols[] = {
    [ALLOCATOR] = {"_ZN3c104cuda20CUDACachingAllocator9allocatorE"},
    [VIRTUAL_TABLE] = {"_ZTVN" NATIVE "E"},
    [SUBSCRIBE] = {SUBSCRIBE_TO("S_22CachingDeviceAllocator")},
    [OLDER_SUBSCRIBE] = {SUBSCRIBE_TO("S1_")},
    [IS_ENABLED] = {"_ZNK" NATIVE "9isEnabledEv"},
    [FIRST_REQUEST] = {"_ZN" NATIVE "8allocateEm"},
    {"_ZNK" NATIVE "8allocateEm"},
    {"_ZN" NATIVE "9raw_allocEm"},
    {"_ZN" NATIVE "21raw_alloc_with_streamEmP11CUstream_st"},
};

/* libstdc++'s std::function, which the names above insist on. */
struct function_object {
    void* state[2];
    bool (*manage)(void* to, const void* from, int operation);
    void (*call)(const void* state, const struct trace_entry* entry);
};

/* PyTorch's CUDAStream, which is returned in registers. */
struct stream {
    uint64_t words[2];
};

static any_function next_current_stream;
static const void* native_allocator; /* Null until it has been subscribed to. */
static pthread_once_t searched = PTHREAD_ONCE_INIT;
static pthread_once_t subscribed = PTHREAD_ONCE_INIT;

static bool is_in_request(uintptr_t address) {
    for (size_t index = FIRST_REQUEST; index < COUNT_OF(symbols); ++index) {
        if (holds_address(&symbols[index], address)) return true;
    }
    return false;
}

const void* allocators_code(void) {
    return (const void*)(uintptr_t)next_current_stream;
}

bool is_caching_turned_off(void) {
    const void* allocator = __atomic_load_n(&native_allocator, __ATOMIC_ACQUIRE);
    return allocator && symbols[IS_ENABLED].address && !((bool (*)(const void*))symbols[IS_ENABLED].address)(allocator);
}

bool is_inside_request(const struct stack* stack) {
    for (size_t frame = 0; frame < stack->native_count; ++frame) {
        if (is_in_request(stack->native[frame])) return true;
    }
    return false;
}

static void find_symbols(void) {
    const int callers_errno = errno;
    ++own_work_depth;
    find_local_symbols((uintptr_t)next_current_stream, symbols, COUNT_OF(symbols));
    --own_work_depth;
    errno = callers_errno;
}

/* There is no state to copy or destroy. */
static bool manage_nothing(void* to, const void* from, int operation) {
    (void)to;
    (void)from;
    (void)operation;
    return false;
}

static void pass_entry_on(const void* state, const struct trace_entry* entry) {
    (void)state;
    note_trace_entry(entry);
}

static void subscribe(void) {
    const uintptr_t address =
        symbols[SUBSCRIBE].address ? symbols[SUBSCRIBE].address : symbols[OLDER_SUBSCRIBE].address;
    const uintptr_t* allocator = symbols[ALLOCATOR].address ? *(const uintptr_t**)symbols[ALLOCATOR].address : NULL;
    if (!address || !allocator || !holds_address(&symbols[VIRTUAL_TABLE], *allocator)) return;
    struct function_object tracker = {.manage = manage_nothing, .call = pass_entry_on};
    ((void (*)(const void*, struct function_object*))address)(allocator, &tracker);
    __atomic_store_n(&native_allocator, allocator, __ATOMIC_RELEASE);
}

/* c10::cuda::getCurrentCUDAStream. A request asks for it when the allocator is ready, but not yet locked. */
// NOLINTNEXTLINE(bugprone-reserved-identifier): a mangled name
EXPORTED struct stream _ZN3c104cuda20getCurrentCUDAStreamEa(int8_t device) {
    static bool is_settled;
    const void* caller = __builtin_return_address(0);
    if (!next_current_stream) next_current_stream = find_next_for(__func__, caller);
    if (!__atomic_load_n(&is_settled, __ATOMIC_ACQUIRE) && is_gpu_recorded()) {
        pthread_once(&searched, find_symbols);
        if (is_in_request((uintptr_t)caller)) {
            pthread_once(&subscribed, subscribe);
            __atomic_store_n(&is_settled, true, __ATOMIC_RELEASE);
        }
    }
    return ((struct stream(*)(int8_t))next_current_stream)(device);
}
