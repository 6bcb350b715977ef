/* Tensors over memory that they did not allocate, as from_blob and from_numpy make them.
 *
 * A buffer often dies under a view that is never read again, so its free proves nothing. Instead the view is pointed at
 * a protected copy, and the fault of its next use is what gets logged. */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_ALIASES_H
#define LOADERSCOPE_CAPTURE_PRELOAD_ALIASES_H

#include <stdbool.h>
#include <stddef.h>

/* `data_word` is where the storage object keeps its pointer. An alias that fits a block which is not in the log may be
 * logged only once something comes of it. */
void begin_alias(void* storage, void** data_word, size_t bytes, bool is_of_unlogged_block);
/* The thread's sample has ended. */
void log_surviving_aliases(void);
/* The storage object is being deleted. */
void end_alias(void* storage);

extern size_t alias_count;
static inline bool has_aliases(void) {
    return __atomic_load_n(&alias_count, __ATOMIC_RELAXED) > 0;
}
bool is_aliased(const void* block, size_t bytes);
/* The block is about to be freed. */
void guard_aliases_into(const void* block, size_t bytes);

/* Not null while the thread makes such a tensor. One of the objects that it then allocates is the storage. */
extern _Thread_local struct tensor_parts* tensor_parts;
void note_tensor_part(void* memory, size_t bytes);

#endif
