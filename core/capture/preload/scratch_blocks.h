/* Leaves a sample's scratch blocks out of the log for as long as nothing comes of them.
 *
 * Decoding and transforming one picture makes dozens of large blocks that are gone before the next, and logging those
 * is most of what recording would cost. So a site whose blocks keep dying within their sample earns
 * trust, and its next blocks are only noted. One that then does anything else is logged late, with the site's stacks.
 */
#ifndef LOADERSCOPE_CAPTURE_PRELOAD_SCRATCH_BLOCKS_H
#define LOADERSCOPE_CAPTURE_PRELOAD_SCRATCH_BLOCKS_H

#include <stdbool.h>
#include <stddef.h>

/* Ends the thread's sample, and begins its next if there is one. */
void pass_to_sample(bool has_next);

/* For a block that is large enough to be logged. True if it has been dealt with, shadow included. */
bool watch_block(const void* memory, size_t bytes, unsigned family);
/* For a block with SHADOW_WATCHED. True if the release has been dealt with. If not, the log now has the block's past.
 */
bool release_watched_block(const void* memory, unsigned family);
/* Logs the live blocks that were left out, since the next record may be about one of them. */
void reveal_scratch_blocks(void);

#endif
