#include "core/capture/stack.h"

#include "core/capture/known_walks.h"
#include "core/capture/library_imports.h"
#include "core/capture/python_frames.h"
#include "core/capture/unwind.h"

static const struct stack* capture_from(const void* python_frame, struct stack* stack) {
    stack->native_count = 0;
    stack->native_hash = 0;
    stack->given_count = 0;
    stack->python_count = read_python_frames(python_frame, stack->python, MAX_PYTHON_FRAMES);
    return stack;
}

const struct stack* capture_python_stack(struct stack* stack) {
    return capture_from(innermost_python_frame(), stack);
}

const struct stack* capture_interrupted_stack(struct stack* stack, const ucontext_t* context) {
    capture_python_stack(stack);
    stack->native_count = unwind(context, stack->python_count > 0, stack->native, MAX_NATIVE_FRAMES);
    stack->native_hash = hash_addresses(stack->native, stack->native_count);
    return stack;
}

const struct stack* capture_stack(struct stack* stack) {
    capture_python_stack(stack);
    find_native_frames(stack, stack->python_count > 0);
    return stack;
}

const struct stack* capture_brief_stack(struct stack* stack) {
    const void* imported = frame_of_imported_library();
    return imported ? capture_from(imported, stack) : capture_stack(stack);
}
