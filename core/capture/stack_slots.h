/* Writes each distinct stack to the log once, so that records name it by a number. The caller holds the log's lock. */
#ifndef LOADERSCOPE_CAPTURE_STACK_SLOTS_H
#define LOADERSCOPE_CAPTURE_STACK_SLOTS_H

#include "core/capture/stack.h"

/* 0 for an empty stack, or one that could not be written. */
uint32_t slot_of_stack(const struct stack* stack);
void forget_stack_slots(void);
/* Changes whenever a slot may have come to mean another stack. */
uint32_t stack_slot_generation(void);

#endif
