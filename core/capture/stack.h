/* A thread's calls, as they are gathered before the log's lock is taken. */
#ifndef LOADERSCOPE_CAPTURE_STACK_H
#define LOADERSCOPE_CAPTURE_STACK_H

#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

enum { MAX_NATIVE_FRAMES = 96, MAX_PYTHON_FRAMES = 64 };

struct python_frame {
    const void* code;
    int offset_bytes; /* Of the instruction. */
};

/* Given by a caller that knows better than the thread's own stack, as of an exception. */
struct ls_frame {
    const char* file;
    const char* function;
    uint32_t line;
};

/* Each part is innermost first, and the parts follow one another outwards. */
struct stack {
    size_t native_count;
    size_t python_count;
    size_t given_count;
    uint64_t native_hash;                /* Of those frames, or 0 if there are none. */
    uintptr_t native[MAX_NATIVE_FRAMES]; /* Return addresses. */
    struct python_frame python[MAX_PYTHON_FRAMES];
    const struct ls_frame* given;
};

/* Native frames up to the first that interprets Python, then the Python frames. Each returns `stack`. */
const struct stack* capture_stack(struct stack* stack);
/* Likewise, but inside a library's import it begins at the line of the package that the user's code imported. */
const struct stack* capture_brief_stack(struct stack* stack);
/* From where a signal interrupted the thread. */
const struct stack* capture_interrupted_stack(struct stack* stack, const ucontext_t* context);
const struct stack* capture_python_stack(struct stack* stack);

#endif
