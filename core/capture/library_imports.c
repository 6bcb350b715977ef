#include "core/capture/library_imports.h"

#include "core/base/wire/log.h"
#include "core/capture/code_lives.h"
#include "core/capture/python_frames.h"
#include "core/capture/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum code_role { USERS, LIBRARYS, PLUMBING, IMPORTING, ROLES };

static char own_packages[1024];

/* The program may change its environment while another thread allocates. */
__attribute__((constructor)) static void learn_own_packages(void) {
    const char* names = getenv(LS_OWN_PACKAGES_VARIABLE);
    (void)snprintf(own_packages, sizeof own_packages, "%s", names ? names : "");
}

static bool is_own_package(const char* path) {
    for (const char* name = own_packages; *name; name += strspn(name, ",")) {
        const size_t length = strcspn(name, ",");
        if (strncmp(path, name, length) == 0 && (path[length] == '/' || strcmp(path + length, ".py") == 0)) return true;
        name += length;
    }
    return false;
}

/* Code that it cannot place counts as the user's, which only keeps more of a stack. */
static __attribute__((noinline, cold)) enum code_role work_out_role(const void* code) {
    static const char import_machinery[] = "<frozen importlib";
    static const char* const package_folders[] = {"/site-packages/", "/dist-packages/"};
    char room[512];
    const char* file = file_of_python_code(code, room, sizeof room);
    if (strncmp(file, import_machinery, sizeof import_machinery - 1) == 0)
        return strcmp(name_of_python_code(code, room, sizeof room), "_find_and_load") == 0 ? IMPORTING : PLUMBING;
    /* Code with no file is Python's own, or made up by a library such as dataclasses. */
    if (file[0] == '<' || strstr(file, "/loaderscope/hook/")) return PLUMBING;
    for (size_t index = 0; index < COUNT_OF(package_folders); ++index) {
        const char* folder = strstr(file, package_folders[index]);
        if (folder) return is_own_package(folder + strlen(package_folders[index])) ? USERS : LIBRARYS;
    }
    return strstr(file, "/lib/python3") ? LIBRARYS : USERS;
}

static enum code_role role_of(const void* code) {
    /* Each is a code's identity with its role in the low bits, so that threads share the table without a lock. */
    static uint64_t known[1024];
    const uint64_t key = identity_of_code(code) / ROLES;
    uint64_t* entry = &known[key % COUNT_OF(known)];
    uint64_t word = __atomic_load_n(entry, __ATOMIC_RELAXED);
    if (word / ROLES != key) {
        word = key * ROLES + work_out_role(code);
        __atomic_store_n(entry, word, __ATOMIC_RELAXED);
    }
    return (enum code_role)(word % ROLES);
}

const void* frame_of_imported_library(void) {
    enum { MAX_DEPTH = 512 };
    const void* imported = NULL;
    const void* last_of_library = NULL;
    const void* frame = innermost_python_frame();
    for (size_t depth = 0; frame && depth < MAX_DEPTH; ++depth, frame = caller_of_python_frame(frame)) {
        const void* code = code_of_python_frame(frame);
        const enum code_role role = code ? role_of(code) : PLUMBING;
        if (role == USERS) break;
        if (role == LIBRARYS) last_of_library = frame;
        if (role == IMPORTING) imported = last_of_library;
    }
    return imported;
}
