#include "core/capture/preload/launches.h"

#include "core/capture/preload/gaps.h"
#include "core/capture/preload/programs.h"
#include "core/capture/system.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>

enum {
    ALL_EVIDENCE = HEAP_CHECKS | LS_EVIDENCE_ALLOCATIONS | LS_EVIDENCE_GPU_MEMORY | LS_EVIDENCE_BATCHES |
                   LS_EVIDENCE_SAMPLES | LS_EVIDENCE_TIMING | LS_EVIDENCE_LAYOUTS | LS_EVIDENCE_SIGNALS |
                   LS_EVIDENCE_PROCESSES | LS_EVIDENCE_GENERATORS | LS_EVIDENCE_TRANSFERS
};

/* The child of a vfork has another id, but writes to this process's log. */
static pid_t logging_process;

static void note_logging_process(void) {
    logging_process = getpid();
}

__attribute__((constructor)) static void follow_logging_process(void) {
    note_logging_process();
    pthread_atfork(NULL, NULL, note_logging_process);
}

/* It may not be, once the process has changed its user or its root. */
static bool is_within_reach(const char* path, int use) {
    return syscall(SYS_faccessat, AT_FDCWD, path, use) == 0;
}

/* Null if there is none. The first %s is for the user's program, and the second for the one that is started. */
static const char* obstacle_for(enum program_kind kind, bool has_folder, bool is_reachable) {
    if (!has_folder)
        return "%s was started with a cleared environment, so it was not recorded; pass the "
               "variable " LS_LOG_FOLDER_VARIABLE " on to it";
    if (!is_reachable)
        return "%s was started as another user or under another root, where Loaderscope's files are out of reach, so "
               "it was not recorded; run `loaderscope record` there instead";
    if (kind == PROGRAM_PRIVILEGED)
        return "%s was not recorded, as %s is set-user-ID or set-group-ID; put `loaderscope record` after that "
               "program, or run a copy without the bit";
    if (kind == PROGRAM_FOREIGN)
        return "%s was not recorded, as %s is built for another processor or C library; use a 64-bit build for glibc";
    return NULL;
}

/* Healthy programs run ldconfig and git with a clean environment, so only what might load data is named. */
static const char* users_program_in(const struct launch* launch, const char* path, struct program program,
                                    char (*name)[NAME_MAX + 1]) {
    if (!is_installed_tool(path) || program.is_python_script || names_users_program(path, name))
        return file_name_of(path);
    for (char* const* word = launch->words; word && *word; ++word) {
        if (word > launch->words && names_users_program(*word, name)) return *name;
    }
    return NULL;
}

static void name_if_unrecorded(const struct launch* launch, const char* path, struct program program,
                               const char* obstacle) {
    char room[NAME_MAX + 1];
    const char* name = obstacle ? users_program_in(launch, path, program, &room) : NULL;
    if (name) {
        const bool is_all = !launch->makes_process && getpid() == logging_process;
        log_gap(ALL_EVIDENCE, is_all ? LS_EXTENT_PROCESS : LS_EXTENT_PART, obstacle, name, file_name_of(path));
    } else if (program.kind == PROGRAM_STATIC && !is_installed_tool(path)) {
        log_gap(ALL_EVIDENCE, LS_EXTENT_PART, "%s is linked statically, so it was not recorded; link it dynamically",
                file_name_of(path), NULL);
    }
}

static enum preloading decide_preloading(const struct launch* launch) {
    char found[PATH_MAX];
    const char* path = launch->searches_path ? find_on_path(launch->path, &found) : launch->path;
    const struct program program = path ? inspect_program(path) : (struct program){PROGRAM_ABSENT, false};
    const bool is_readable = is_within_reach(own_library(), R_OK);
    const char* folder = value_in(launch->environment, LS_LOG_FOLDER_VARIABLE);
    const bool has_folder = folder && *folder;
    /* With another folder, another recorder has taken over. */
    const bool is_ours = ls_is_recording() && (!has_folder || strcmp(folder, own_log_folder()) == 0);
    if (is_ours && program.kind != PROGRAM_ABSENT) {
        const bool is_reachable = is_readable && is_within_reach(own_log_folder(), W_OK);
        name_if_unrecorded(launch, path, program, obstacle_for(program.kind, has_folder, is_reachable));
    }
    if (program.kind == PROGRAM_FOREIGN || !is_readable) return PRELOAD_NEVER;
    return is_ours && has_folder ? PRELOAD_FIRST : PRELOAD_AS_GIVEN;
}

enum preloading prepare_launch(const struct launch* launch) {
    const int callers_errno = errno;
    const enum preloading preloading = launch->path ? decide_preloading(launch) : PRELOAD_AS_GIVEN;
    errno = callers_errno;
    return preloading;
}
