/* The variables that carry a recording into a process.
 *
 * The log folder's says that it is wanted. Wherever that one goes, LD_PRELOAD is made to begin with this library.
 * PYTHONPATH stays as the program set it, and only Python, as it starts, is told that it begins with the hook's folder.
 * Nothing here allocates or locks, so the child of a vfork may call it. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_ENVIRONMENT_H
#define LOADERSCOPE_CAPTURE_PRELOAD_ENVIRONMENT_H

#include <stdbool.h>
#include <stddef.h>

enum preloading { PRELOAD_AS_GIVEN, PRELOAD_FIRST, PRELOAD_NEVER };

/* As the process found them when it started. The folder is empty if none was named. */
const char* own_library(void);
const char* own_log_folder(void);
/* Whether Python is linked into the process. */
bool has_python(void);

/* Null if it is not set. A null environment is an empty one. */
const char* value_in(char* const* environment, const char* name);

/* How many pointers' room a copy needs in which LD_PRELOAD is as wanted. 0 if it already is. */
size_t room_for_preloading(char* const* environment, enum preloading wanted);
/* Makes that copy. The program's own entries keep their order. */
char* const* with_preloading(char* const* environment, enum preloading wanted, char** room);

#endif
