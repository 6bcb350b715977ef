/* Gives the calling thread's native frames without a walk, if it has been this way before.
 *
 * A walk waits for the stack, then for the frame's rule, then for the stack again. Its clues can all be checked at
 * once, and each of them is, every time, so the frames are exactly those of a walk. Nothing here waits for a lock. */
#ifndef LOADERSCOPE_CAPTURE_KNOWN_WALKS_H
#define LOADERSCOPE_CAPTURE_KNOWN_WALKS_H

#include "core/capture/stack.h"

#include <stdbool.h>

/* Fills in the stack's native frames, as unwind() gives them, and their hash. True if that took no walk. */
bool find_native_frames(struct stack* stack, bool stops_at_python);
uint64_t hash_addresses(const uintptr_t* addresses, size_t count);

#endif
