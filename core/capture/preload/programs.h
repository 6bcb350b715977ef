/* What can be told of a program from its path and its file. Nothing here allocates or locks, so the child of a vfork
 * may call it. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_PROGRAMS_H
#define LOADERSCOPE_CAPTURE_PRELOAD_PROGRAMS_H

#include <limits.h>
#include <stdbool.h>

enum program_kind {
    PROGRAM_ORDINARY,
    PROGRAM_ABSENT,     /* Starting it will fail. */
    PROGRAM_STATIC,     /* It passes LD_PRELOAD on to its own children. */
    PROGRAM_PRIVILEGED, /* Set-user-ID or set-group-ID: its dynamic loader drops LD_PRELOAD in silence. */
    PROGRAM_FOREIGN     /* 32-bit, or for musl: its dynamic loader would complain of this library. */
};

struct program {
    enum program_kind kind; /* A script's is its interpreter's. */
    bool is_python_script;
};

struct program inspect_program(const char* path);
/* Where execvp would find it. `name` itself if that has a slash, and null if it is nowhere. */
const char* find_on_path(const char* name, char (*room)[PATH_MAX]);

/* Whether it came with the system or a package, as git and a compiler do. What those do unseen is of no interest. */
bool is_installed_tool(const char* path);
/* Whether a word of the text names Python, a script, or a program that is no installed tool. Gives its file's name. */
bool names_users_program(const char* text, char (*name)[NAME_MAX + 1]);

const char* file_name_of(const char* path);

#endif
