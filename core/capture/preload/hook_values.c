/* Reads tensors' memory for the Python hook. PyTorch's own operators would show in profiles and start thread pools. */

#include "core/capture/system.h"

#include <stdbool.h>
#include <string.h>

enum { WORD_BYTES = 8, RUN_BYTES = 64, MAX_HASHED_RUNS = 64 };

static uint64_t word_at(const char* bytes, size_t count) {
    uint64_t word = 0;
    memcpy(&word, bytes, count);
    return word;
}

/* Of 4 KiB at most, taken from all over. */
EXPORTED uint64_t ls_hook_hash(const char* bytes, size_t count) {
    const size_t runs = count / RUN_BYTES;
    const size_t step = (runs + MAX_HASHED_RUNS - 1) / MAX_HASHED_RUNS;
    uint64_t hash = mix_hash(UINT64_MAX, count);
    for (size_t run = 0; run < runs; run += step) {
        for (size_t at = 0; at < RUN_BYTES; at += WORD_BYTES)
            hash = mix_hash(hash, word_at(bytes + run * RUN_BYTES + at, WORD_BYTES));
    }
    for (size_t at = runs * RUN_BYTES; at < count; at += WORD_BYTES)
        hash = mix_hash(hash, word_at(bytes + at, count - at < WORD_BYTES ? count - at : WORD_BYTES));
    return hash;
}

/* Looks at the first 64 bytes of every `step_bytes`. `exponents` marks the exponent bits of each number in a word.
 * Adding 1 to an exponent of all ones carries into the sign. */
EXPORTED bool ls_hook_has_non_finite(const char* bytes, size_t count, size_t step_bytes, uint64_t exponents) {
    const uint64_t ones = exponents & ~(exponents << 1);
    uint64_t carried = 0;
    size_t run = 0;
    for (; run + RUN_BYTES <= count; run += step_bytes) {
#pragma GCC unroll 8
        for (size_t at = 0; at < RUN_BYTES; at += WORD_BYTES)
            carried |= (word_at(bytes + run + at, WORD_BYTES) & exponents) + ones;
    }
    for (size_t at = run; at < count; at += WORD_BYTES)
        carried |= (word_at(bytes + at, count - at < WORD_BYTES ? count - at : WORD_BYTES) & exponents) + ones;
    return (carried & ~exponents) != 0;
}

/* Whether any of the numbers, each of `width` bytes, is NaN. */
EXPORTED bool ls_hook_has_nan(const char* bytes, size_t count, size_t width, uint64_t exponents) {
    const uint64_t magnitude = UINT64_MAX >> (65 - 8 * width);
    for (size_t at = 0; at + width <= count; at += width) {
        if ((word_at(bytes + at, width) & magnitude) > (exponents & magnitude)) return true;
    }
    return false;
}
