#include "core/capture/preload/gpu/cuda_runtime.h"

#include "core/capture/log.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

enum { MAX_CALLERS = 1024, CALLER_PROBES = 16, MAX_CALLING_MODULES = 256 };

static const char* const call_names[] = {
#define NAME_OF(name) #name,
    EACH_CUDA_CALL(NAME_OF)
#undef NAME_OF
};

/* Both only grow, and need no lock, which a child of fork might find taken. Two threads may add the same module. */
static struct module {
    const void* base; /* Written last. */
    struct cuda_runtime runtime;
} modules[MAX_CALLING_MODULES];
static size_t module_count;
static struct {
    const void* address;
    const struct cuda_runtime* runtime; /* Null until it has been found. */
} callers[MAX_CALLERS];

static int report_no_driver(void) {
    return CUDA_NO_DRIVER;
}

static bool is_cuda_runtime(const char* file_name) {
    return strncmp(file_name, "libcudart", strlen("libcudart")) == 0;
}

static int copy_path_of_runtime(struct dl_phdr_info* module, size_t bytes, void* path) {
    (void)bytes;
    if (!is_cuda_runtime(basename(module->dlpi_name))) return 0;
    snprintf(path, PATH_MAX, "%s", module->dlpi_name);
    return 1;
}

/* The library is left open, so that the function stays where it is. */
static any_function find_in(const char* path, const char* name) {
    void* library = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    return library ? look_up(library, name) : NULL;
}

/* As the dynamic loader would have bound the call. It takes the global definition, unless that has another version. */
static any_function find_call(const char* name, const char* callers_path, const char* any_runtimes_path) {
    const any_function global = find_next(name);
    const any_function own = find_in(callers_path, name);
    if (!global || !own) return global ? global : own ? own : find_in(any_runtimes_path, name);
    const char* global_file = module_name_at((uintptr_t)global);
    const char* global_version = strstr(global_file, ".so.");
    const char* own_version = strstr(module_name_at((uintptr_t)own), ".so.");
    const bool differs = global_version && own_version && strcmp(global_version, own_version) != 0;
    return is_cuda_runtime(global_file) && differs ? own : global;
}

static void find_calls(struct cuda_runtime* runtime, const char* callers_path) {
    /* After a tail call the return address may lie in a module that knows nothing of CUDA. */
    char any_runtimes_path[PATH_MAX] = "";
    dl_iterate_phdr(copy_path_of_runtime, any_runtimes_path);
    runtime->is_for_pytorch_allocator = strncmp(basename(callers_path), "libc10_cuda", strlen("libc10_cuda")) == 0;
    for (size_t call = 0; call < CUDA_CALLS; ++call) {
        /* CUDA 12 alone has this name. */
        any_function found = call == CALL_cudaGetDeviceProperties
                                 ? find_call("cudaGetDeviceProperties_v2", callers_path, any_runtimes_path)
                                 : NULL;
        if (!found) found = find_call(call_names[call], callers_path, any_runtimes_path);
        runtime->calls[call] = found ? found : (any_function)report_no_driver;
    }
}

static const struct cuda_runtime* runtime_of_module_at(const void* caller) {
    Dl_info calling;
    if (!dladdr(caller, &calling)) calling = (Dl_info){.dli_fname = "", .dli_fbase = modules};
    for (size_t index = 0; index < MAX_CALLING_MODULES; ++index) {
        if (__atomic_load_n(&modules[index].base, __ATOMIC_ACQUIRE) == calling.dli_fbase)
            return &modules[index].runtime;
    }
    static _Thread_local struct module unlisted;
    find_calls(&unlisted.runtime, calling.dli_fname);
    /* The runtime may yet be loaded. */
    if (unlisted.runtime.calls[CALL_cudaMalloc] == (any_function)report_no_driver) return &unlisted.runtime;
    const size_t index = __atomic_fetch_add(&module_count, 1, __ATOMIC_RELAXED);
    if (index >= MAX_CALLING_MODULES) return &unlisted.runtime;
    modules[index].runtime = unlisted.runtime;
    __atomic_store_n(&modules[index].base, calling.dli_fbase, __ATOMIC_RELEASE);
    return &modules[index].runtime;
}

const struct cuda_runtime* cuda_runtime_of(const void* caller) {
    const uint64_t hash = mix_hash(0, (uintptr_t)caller);
    for (size_t turn = 0; turn < CALLER_PROBES; ++turn) {
        const size_t index = (hash + turn) % MAX_CALLERS;
        const struct cuda_runtime* known = __atomic_load_n(&callers[index].runtime, __ATOMIC_ACQUIRE);
        if (known && __atomic_load_n(&callers[index].address, __ATOMIC_RELAXED) == caller) return known;
    }
    const int callers_errno = errno;
    ++own_work_depth;
    const struct cuda_runtime* runtime = runtime_of_module_at(caller);
    --own_work_depth;
    errno = callers_errno;
    const bool is_listed = (uintptr_t)runtime - (uintptr_t)modules < sizeof modules;
    for (size_t turn = 0; is_listed && turn < CALLER_PROBES; ++turn) {
        const size_t index = (hash + turn) % MAX_CALLERS;
        const void* none = NULL;
        if (!__atomic_compare_exchange_n(&callers[index].address, &none, caller, false, __ATOMIC_RELAXED,
                                         __ATOMIC_RELAXED))
            continue;
        __atomic_store_n(&callers[index].runtime, runtime, __ATOMIC_RELEASE);
        break;
    }
    return runtime;
}
