#include "core/capture/preload/next.h"

#include "core/capture/log.h"
#include "core/capture/preload/programs.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

any_function look_up(void* scope, const char* name) {
    const int callers_errno = errno;
    ++own_work_depth;
    void* found = dlsym(scope, name);
    if (!found) dlerror();
    --own_work_depth;
    errno = callers_errno;
    return (any_function)(uintptr_t)found;
}

any_function find_next(const char* name) {
    return look_up(RTLD_NEXT, name);
}

any_function find_next_for(const char* name, const void* caller) {
    any_function found = find_next(name);
    Dl_info calling;
    const char* libraries[] = {dladdr(caller, &calling) ? calling.dli_fname : "", "libtorch_cpu.so", "libtorch_cuda.so",
                               "libstdc++.so.6", "libc++.so.1"};
    for (size_t index = 0; !found && index < COUNT_OF(libraries); ++index) {
        void* library = *libraries[index] ? dlopen(libraries[index], RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (library) found = look_up(library, name);
    }
    if (found) return found;
    fprintf(stderr, "loaderscope: no library of this program defines %s\n", name);
    abort();
}

int fail_as_missing(void) {
    errno = ENOSYS;
    return -1;
}

const char* module_name_at(uintptr_t address) {
    Dl_info module;
    return dladdr((void*)address, &module) && module.dli_fname ? file_name_of(module.dli_fname) : "";
}

EXPORTED int dlclose(void* library) {
    const int status = NEXT(dlclose)(library);
    forget_code();
    return status;
}
