/* An NVML library with made-up GPUs of 80 GiB. It reads these variables at every call:
 *
 *   FAKE_NVML_GPUS           how many GPUs (1)
 *   FAKE_NVML_USED_BYTES     in use on each (10 GiB)
 *   FAKE_NVML_UTILISATION    in percent (37)
 *   FAKE_NVML_PROCESSES      how many on each, with pids from 4000 (2)
 *   FAKE_NVML_PROCESS_BYTES  used by each (1 GiB); -1 is NVML's "unknown"
 *   FAKE_NVML_ENTRY_BYTES    of each in the newest version of the list (24)
 *   FAKE_NVML_FAIL           calls and the codes they return, as in "nvmlInit_v2=9,nvmlDeviceGetName=3"
 *
 * Its structures are declared apart from the product's, so that a mistake in either shows. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned long long Bytes;
typedef struct {
    Bytes total, free, used;
} Memory;
typedef struct {
    unsigned version;
    Bytes total, reserved, free, used;
} MemoryV2;
typedef struct {
    unsigned gpu, memory;
} Utilization;
typedef struct {
    unsigned pid;
    Bytes usedGpuMemory;
    unsigned gpuInstanceId, computeInstanceId;
    Bytes usedGpuCcProtectedMemory;
} ProcessInfo;

static const Bytes totalBytes = 80ULL << 30;
static const Bytes reservedBytes = 512ULL << 20;
static _Atomic int openSessions;

static Bytes setting(const char* name, Bytes otherwise) {
    const char* text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

static int chosenFailure(const char* function) {
    char key[80];
    snprintf(key, sizeof key, "%s=", function);
    const char* list = getenv("FAKE_NVML_FAIL");
    const char* entry = list ? strstr(list, key) : NULL;
    return entry ? atoi(entry + strlen(key)) : 0;
}

#define FAIL_IF_ASKED()                                                                                                \
    do {                                                                                                               \
        if (openSessions == 0) return 1;                                                                               \
        if (chosenFailure(__func__)) return chosenFailure(__func__);                                                   \
    } while (0)

static unsigned indexOf(void* gpu) {
    return (unsigned)(uintptr_t)gpu - 1;
}
static Bytes usedBytes(void) {
    return setting("FAKE_NVML_USED_BYTES", 10ULL << 30);
}

int fakeNvmlOpenSessions(void) {
    return openSessions;
}

int nvmlInit_v2(void) {
    const int status = chosenFailure(__func__);
    if (status == 0) ++openSessions;
    return status;
}

int nvmlShutdown(void) {
    --openSessions;
    return 0;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
    FAIL_IF_ASKED();
    *count = (unsigned)setting("FAKE_NVML_GPUS", 1);
    return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** gpu) {
    FAIL_IF_ASKED();
    *gpu = (void*)((uintptr_t)index + 1);
    return 0;
}

int nvmlDeviceGetName(void* gpu, char* name, unsigned length) {
    FAIL_IF_ASKED();
    snprintf(name, length, "Test GPU %u", indexOf(gpu));
    return 0;
}

int nvmlDeviceGetUUID(void* gpu, char* uuid, unsigned length) {
    FAIL_IF_ASKED();
    snprintf(uuid, length, "GPU-00000000-0000-0000-0000-%012x", indexOf(gpu));
    return 0;
}

int nvmlDeviceGetMemoryInfo_v2(void* gpu, MemoryV2* memory) {
    (void)gpu;
    FAIL_IF_ASKED();
    if (memory->version != (sizeof(MemoryV2) | 2U << 24)) return 25;
    *memory =
        (MemoryV2){memory->version, totalBytes, reservedBytes, totalBytes - reservedBytes - usedBytes(), usedBytes()};
    return 0;
}

int nvmlDeviceGetMemoryInfo(void* gpu, Memory* memory) {
    (void)gpu;
    FAIL_IF_ASKED();
    *memory = (Memory){totalBytes, totalBytes - reservedBytes - usedBytes(), reservedBytes + usedBytes()};
    return 0;
}

int nvmlDeviceGetUtilizationRates(void* gpu, Utilization* utilization) {
    (void)gpu;
    FAIL_IF_ASKED();
    *utilization = (Utilization){(unsigned)setting("FAKE_NVML_UTILISATION", 37), 5};
    return 0;
}

static int listProcesses(unsigned* count, char* entries, size_t entryBytes) {
    const unsigned room = *count;
    *count = (unsigned)setting("FAKE_NVML_PROCESSES", 2);
    if (room < *count) return 7;
    for (unsigned index = 0; index < *count; ++index) {
        const ProcessInfo process = {4000 + index, setting("FAKE_NVML_PROCESS_BYTES", 1ULL << 30), ~0U, ~0U, 0};
        memcpy(entries + index * entryBytes, &process, entryBytes);
    }
    return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void* gpu, unsigned* count, char* entries) {
    (void)gpu;
    FAIL_IF_ASKED();
    return listProcesses(count, entries, setting("FAKE_NVML_ENTRY_BYTES", 24));
}

int nvmlDeviceGetComputeRunningProcesses_v2(void* gpu, unsigned* count, char* entries) {
    (void)gpu;
    FAIL_IF_ASKED();
    return listProcesses(count, entries, 24);
}

int nvmlDeviceGetComputeRunningProcesses(void* gpu, unsigned* count, char* entries) {
    (void)gpu;
    FAIL_IF_ASKED();
    return listProcesses(count, entries, 16);
}

int nvmlSystemGetProcessName(unsigned pid, char* name, unsigned length) {
    FAIL_IF_ASKED();
    snprintf(name, length, "trainer-%u", pid);
    return 0;
}
