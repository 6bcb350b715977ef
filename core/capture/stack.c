#include "core/capture/stack.h"

#include "core/capture/known_walks.h"
#include "core/capture/python_frames.h"
#include "core/capture/unwind.h"

const struct stack* capture_python_stack(struct stack* stack) {
    stack->native_count = 0;
    stack->native_hash = 0;
    stack->given_count = 0;
    stack->python_count = read_python_frames(stack->python, MAX_PYTHON_FRAMES);
    return stack;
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
