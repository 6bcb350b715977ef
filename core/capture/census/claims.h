/* Knows where the blocks of the heap and of Python's pools lie, and gives each to the first owner that asks for it.
 * It is for the thread that has the interpreter's lock, between begin_claims() and end_claims(). */
#ifndef LOADERSCOPE_CAPTURE_CENSUS_CLAIMS_H
#define LOADERSCOPE_CAPTURE_CENSUS_CLAIMS_H

#include "core/capture/census/scratch.h"

#include <stdbool.h>
#include <stdint.h>

/* Appends ls_claim after ls_claim to `out`, beginning with those that have no owner. False if there is no memory. */
bool begin_claims(struct scratch* out);
void end_claims(void);

/* True the first time that it is asked about an address. */
bool is_first_visit(const void* object);
bool was_visited(const void* object);

/* Each of these gives the number of bytes that were nobody's before. */

/* The block of a live Python object. `start` gets its first byte, or null for an object in neither pool nor heap. */
uint64_t claim_object(const void* object, uint32_t owner, const char** start);
/* The block that the pointer leads to, which no other thread can free. */
uint64_t claim_own_block(const void* pointer, uint32_t owner);
/* Whichever blocks a word of unknown meaning leads to, directly or through a few small ones. */
uint64_t claim_what_may_be_held(uintptr_t word, uint32_t owner);

/* Memory that is in no block that is known here, such as a mapped file's. */
void claim_span(const void* address, uint64_t bytes, uint32_t owner);

#endif
