#include "core/capture/preload/environment.h"

#include "core/capture/log.h"
#include "core/capture/preload/next.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PRELOAD "LD_PRELOAD"
#define PRELOAD_SEPARATORS " :"

__attribute__((weak, visibility("default"))) int Py_IsInitialized(void);

static const char* library;
static char log_folder[PATH_MAX];

/* Other libraries' constructors run before this one, and may start programs. */
__attribute__((constructor)) static void learn_own_variables(void) {
    if (library) return;
    const char* folder = secure_getenv(LS_LOG_FOLDER_VARIABLE);
    snprintf(log_folder, sizeof log_folder, "%s", folder ? folder : "");
    Dl_info own;
    library = dladdr(&library, &own) ? own.dli_fname : "";
}

const char* own_library(void) {
    learn_own_variables();
    return library;
}

const char* own_log_folder(void) {
    learn_own_variables();
    return log_folder;
}

bool has_python(void) {
    return Py_IsInitialized != NULL;
}

static const char* value_of(const char* entry, const char* name) {
    const size_t length = strlen(name);
    return strncmp(entry, name, length) == 0 && entry[length] == '=' ? entry + length + 1 : NULL;
}

/* Of several, the dynamic loader takes the last. */
const char* value_in(char* const* environment, const char* name) {
    const char* value = NULL;
    for (; environment && *environment; ++environment) {
        if (value_of(*environment, name)) value = value_of(*environment, name);
    }
    return value;
}

static bool begins_with_own_library(const char* list) {
    const size_t length = strcspn(list, PRELOAD_SEPARATORS);
    return length == strlen(own_library()) && strncmp(list, own_library(), length) == 0;
}

static size_t count_of_entries(char* const* environment) {
    size_t count = 0;
    while (environment && environment[count]) ++count;
    return count;
}

size_t room_for_preloading(char* const* environment, enum preloading wanted) {
    if (wanted == PRELOAD_AS_GIVEN) return 0;
    const char* list = value_in(environment, PRELOAD);
    if (!list) list = "";
    if (wanted == PRELOAD_FIRST ? begins_with_own_library(list) : !strstr(list, own_library())) return 0;
    const size_t text_bytes = sizeof PRELOAD "=:" + strlen(own_library()) + strlen(list);
    return count_of_entries(environment) + 2 + text_bytes / sizeof(char*) + 1;
}

/* False if the list comes out empty. */
static bool write_preload(char* entry, const char* list, enum preloading wanted) {
    char* const start = stpcpy(entry, PRELOAD "=");
    char* end = wanted == PRELOAD_FIRST ? stpcpy(start, own_library()) : start;
    while (list && *(list += strspn(list, PRELOAD_SEPARATORS))) {
        const size_t length = strcspn(list, PRELOAD_SEPARATORS);
        if (!begins_with_own_library(list)) end = mempcpy(stpcpy(end, end > start ? ":" : ""), list, length);
        list += length;
    }
    *end = '\0';
    return end > start;
}

char* const* with_preloading(char* const* environment, enum preloading wanted, char** room) {
    const size_t count = count_of_entries(environment);
    char* preload = (char*)(room + count + 2);
    char** next = room;
    for (size_t index = 0; index < count; ++index) {
        if (!value_of(environment[index], PRELOAD)) *next++ = environment[index];
    }
    if (write_preload(preload, value_in(environment, PRELOAD), wanted)) *next++ = preload;
    *next = NULL;
    return room;
}

/* Null if there is no memory. It is never freed, as Python may keep it. */
static char* behind_hook_folder(const char* users_path) {
    /* The recorder names this library by a link in the log folder if its own path has a space. */
    char target[PATH_MAX] = {0};
    const bool is_link = strncmp(own_library(), own_log_folder(), strlen(own_log_folder())) == 0 &&
                         readlink(own_library(), target, sizeof target - 1) > 0;
    const char* path = is_link ? target : own_library();
    const char* lib = memrchr(path, '/', strlen(path));
    if (lib) lib = memrchr(path, '/', (size_t)(lib - path));
    char* joined = NULL;
    ++own_work_depth;
    if (!lib || asprintf(&joined, "%.*s/libexec/loaderscope/python%s%s", (int)(lib - path), path,
                         *users_path ? ":" : "", users_path) < 0)
        joined = NULL;
    --own_work_depth;
    return joined;
}

static bool is_python_starting(const void* caller) {
    return has_python() ? !Py_IsInitialized() : strncmp(module_name_at((uintptr_t)caller), "libpython", 9) == 0;
}

/* Were the hook's folder really in the variable, `PYTHONPATH=$PYTHONPATH:src` would lose its empty entry, which stands
 * for the working folder. */
EXPORTED char* getenv(const char* name) {
    /* Allocators call this as they start, when dlsym could not allocate. */
    char* value = secure_getenv(name);
    if (strcmp(name, "PYTHONPATH") != 0 || !is_python_starting(__builtin_return_address(0)) || !ls_is_recording())
        return value;
    const int callers_errno = errno;
    char* with_hook = behind_hook_folder(value ? value : "");
    errno = callers_errno;
    return with_hook ? with_hook : value;
}
