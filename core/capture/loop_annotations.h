/* The annotations of the training loop's side, where a window holds the program and is given its values. */
#ifndef LOADERSCOPE_CAPTURE_LOOP_ANNOTATIONS_H
#define LOADERSCOPE_CAPTURE_LOOP_ANNOTATIONS_H

#include "core/capture/log.h"

/* Remembers what the pause control needs to know of the batch, since its delivery gives only its id. */
void expect_batch(ls_id loader, ls_id batch, uint64_t number);

#endif
