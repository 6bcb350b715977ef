/* Reads the calling thread's Python frames from the interpreter's own memory, which needs neither the GIL nor the heap.
 * It finds none unless the process runs an ordinary build of CPython 3.9 to 3.14. */
#ifndef LOADERSCOPE_CAPTURE_PYTHON_FRAMES_H
#define LOADERSCOPE_CAPTURE_PYTHON_FRAMES_H

#include "core/capture/stack.h"

#include <stdbool.h>

/* Innermost first. They stay valid until the thread returns to Python. */
size_t read_python_frames(struct python_frame* frames, size_t room);
/* Of the instruction that each frame is at. Much quicker than reading the frames, as it leaves their code alone. */
uint64_t hash_python_calls(void);
bool is_python_interpreter(const void* function);

/* Equal for frames that describe_python_frame() would describe alike. */
uint64_t hash_python_frame(struct python_frame frame);
/* Its texts last until the next call, so the caller keeps other threads out. */
struct ls_frame describe_python_frame(struct python_frame frame);

#endif
