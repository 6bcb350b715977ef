/* Reads the calling thread's Python frames from the interpreter's own memory, which needs neither the GIL nor the heap.
 * It finds none unless the process runs a release of CPython 3.9 to 3.14 that has the GIL. */
#ifndef LOADERSCOPE_CAPTURE_PYTHON_FRAMES_H
#define LOADERSCOPE_CAPTURE_PYTHON_FRAMES_H

#include "core/base/wire/log.h"
#include "core/capture/stack.h"

#include <stdbool.h>

/* Python's `sys.version`, if the process has one whose frames cannot be read, and otherwise null. */
const char* unknown_python_version(void);

/* Null where there is none. Frames stay valid until the thread returns to Python. */
const void* innermost_python_frame(void);
const void* caller_of_python_frame(const void* frame);
const void* code_of_python_frame(const void* frame);
/* Each gives the code's own text if that is ASCII, and otherwise a copy in `room`. */
const char* file_of_python_code(const void* code, char* room, size_t bytes);
const char* name_of_python_code(const void* code, char* room, size_t bytes);

/* From `first` outwards. */
size_t read_python_frames(const void* first, struct python_frame* frames, size_t room);
/* Fills in what the recorder needs to read them from outside. False if they cannot be read. */
bool describe_python_thread(struct ls_log_thread* thread);
bool is_python_interpreter(const void* function);

/* A frame, and the hash of its call and of all those outside it. */
struct python_calls {
    const void* frame;
    uint64_t hash;
};
/* From the caller of the innermost frame. */
struct python_calls calls_of_python_caller(void);
/* Of the instruction that each frame is at, taking `outer` as read. Much quicker than reading the frames, as it leaves
 * their code alone. */
uint64_t hash_python_calls(struct python_calls outer);

/* Equal only for frames that describe_python_frame() would describe alike. */
uint64_t hash_python_frame(struct python_frame frame);
/* Its texts last until the next call, so the caller keeps other threads out. */
struct ls_frame describe_python_frame(struct python_frame frame);

#endif
