/* Gives up detail while the recorder is behind, so that the logs stay small and the program never waits. */
#ifndef LOADERSCOPE_CAPTURE_LOG_DETAIL_H
#define LOADERSCOPE_CAPTURE_LOG_DETAIL_H

#include <stdbool.h>
#include <stddef.h>

/* For the holder of the log's lock. True if the record is not to be appended: it has been dropped, or is held to be
 * written in a shorter form. */
bool abridge_record(unsigned kind, const void* fields, size_t bytes);
/* For the child of a fork. */
void forget_held_samples(void);

/* Whether a new heap block is to be treated as too small to record. If so, it is counted as missed. */
bool skips_new_block(void);

#endif
