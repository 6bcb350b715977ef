#include "core/capture/preload/gpu/devices.h"

#include "core/capture/log.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEVICES = 128, UUID_BYTES = 16 };

/* The start of cudaDeviceProp, which is the same from CUDA 10 on, and room for whatever follows it. */
struct device_properties {
    char name[256];
    unsigned char uuid[UUID_BYTES];
    char luid[8];
    unsigned luid_node_mask;
    size_t total_bytes;
    char rest[4096];
};

static bool is_announced[MAX_DEVICES];
static bool is_any_announced;
/* Under the log's lock. They are often given before a fork, and used only by the child. */
static char allocator_settings[1024];

bool is_gpu_recorded(void) {
    static enum { UNDECIDED, WANTED, UNWANTED } wish;
    if (own_work_depth > 0 || !ls_is_recording()) return false;
    if (wish == UNDECIDED) {
        const char* chosen = getenv("LOADERSCOPE_GPU");
        wish = chosen && strcmp(chosen, "0") == 0 ? UNWANTED : WANTED;
    }
    return wish == WANTED;
}

static void append_allocator_settings(void) {
    unsigned char room[sizeof allocator_settings + MAX_VARINT_BYTES];
    struct fields fields = fields_in(room, sizeof room);
    PUT_EVENT(&fields, gpu_settings_changed, .options = allocator_settings);
    append_fields(&fields, 0);
}

void note_allocator_settings(const char* text) {
    const int callers_errno = text && is_gpu_recorded() ? enter_log() : -1;
    if (callers_errno < 0) return;
    snprintf(allocator_settings, sizeof allocator_settings, "%s", text);
    append_allocator_settings();
    leave_log(callers_errno);
}

/* As NVML spells it. */
static void spell_uuid(const unsigned char* uuid, char* text, size_t room) {
    snprintf(text, room, "GPU");
    for (size_t byte = 0, end = strlen(text); byte < UUID_BYTES; ++byte) {
        const bool starts_group = byte == 0 || byte == 4 || byte == 6 || byte == 8 || byte == 10;
        end += (size_t)snprintf(text + end, room - end, starts_group ? "-%02x" : "%02x", uuid[byte]);
    }
}

static bool is_pytorch_loaded(void) {
    ++own_work_depth;
    void* library = dlopen("libc10_cuda.so", RTLD_LAZY | RTLD_NOLOAD);
    if (library) dlclose(library);
    dlerror();
    --own_work_depth;
    return library != NULL;
}

void announce_device(int device, const void* caller) {
    if (device < 0 || device >= MAX_DEVICES || __atomic_load_n(&is_announced[device], __ATOMIC_ACQUIRE)) return;
    const struct cuda_runtime* runtime = cuda_runtime_of(caller);
    struct device_properties properties = {0};
    const bool is_described = CALL_CUDA(runtime, CALL_cudaGetDeviceProperties, &properties, device) == CUDA_SUCCESS;
    char uuid[64] = "";
    if (is_described) spell_uuid(properties.uuid, uuid, sizeof uuid);
    struct fields fields = {0};
    PUT_EVENT(&fields, gpu_seen, .device = (uint64_t)device,
              .has_pytorch = runtime->is_for_pytorch_allocator || is_pytorch_loaded(), .uuid = uuid,
              .total_bytes = is_described ? present(properties.total_bytes) : absent());
    const int callers_errno = enter_log();
    if (callers_errno < 0) return;
    if (!is_any_announced && *allocator_settings) append_allocator_settings();
    if (!is_announced[device]) append_fields(&fields, 0);
    __atomic_store_n(&is_announced[device], true, __ATOMIC_RELEASE);
    __atomic_store_n(&is_any_announced, true, __ATOMIC_RELAXED);
    leave_log(callers_errno);
}

bool is_any_device_announced(void) {
    return __atomic_load_n(&is_any_announced, __ATOMIC_RELAXED);
}

int current_device(const void* caller) {
    int device = -1;
    if (CALL_CUDA(cuda_runtime_of(caller), CALL_cudaGetDevice, &device) != CUDA_SUCCESS) return -1;
    announce_device(device, caller);
    return device;
}
