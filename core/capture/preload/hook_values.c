#include "core/capture/preload/hook_values.h"

#include "core/capture/preload/hook_mapped_files.h"

#include <string.h>

enum { WORD_BYTES = 8, PIECE_BYTES = 64, MAX_HASHED_PIECES = 64, MAX_HASHED_RUNS = 512 };

static uint64_t word_at(const char* bytes, size_t count) {
    uint64_t word = 0;
    memcpy(&word, bytes, count);
    return word;
}

static uint64_t count_runs(const struct axis* axes, size_t rank) {
    uint64_t runs = 1;
    for (size_t axis = 0; axis < rank; ++axis) runs *= (uint64_t)axes[axis].count;
    return runs;
}

static const char* run_at(const char* data, const struct axis* axes, size_t rank, uint64_t run) {
    for (const struct axis* axis = axes; axis < axes + rank; run /= (uint64_t)axis++->count)
        data += (int64_t)(run % (uint64_t)axis->count) * axis->step_bytes;
    return data;
}

static uint64_t hash_run(uint64_t hash, const char* bytes, size_t count, size_t most_pieces) {
    const size_t pieces = count / PIECE_BYTES;
    const size_t step = (pieces + most_pieces - 1) / most_pieces;
    for (size_t piece = 0; piece < pieces; piece += step) {
        for (size_t at = 0; at < PIECE_BYTES; at += WORD_BYTES)
            hash = mix_hash(hash, word_at(bytes + piece * PIECE_BYTES + at, WORD_BYTES));
    }
    for (size_t at = pieces * PIECE_BYTES; at < count; at += WORD_BYTES)
        hash = mix_hash(hash, word_at(bytes + at, count - at < WORD_BYTES ? count - at : WORD_BYTES));
    return hash;
}

static uint64_t hash_runs(const char* data, size_t run_bytes, const struct axis* axes, size_t rank) {
    const uint64_t runs = count_runs(axes, rank);
    uint64_t hash = mix_hash(UINT64_MAX, run_bytes * runs);
    const uint64_t step = (runs + MAX_HASHED_RUNS - 1) / MAX_HASHED_RUNS;
    for (uint64_t run = 0; run < runs; run += step)
        hash = hash_run(hash, run_at(data, axes, rank, run), run_bytes, (MAX_HASHED_PIECES + runs - 1) / runs);
    return hash;
}

/* Of a few KiB, taken from all over. What lies in a mapped file is known by its place there, and is not read. */
EXPORTED uint64_t ls_hook_hash(const char* data, size_t run_bytes, const struct axis* axes, size_t rank) {
    const uint64_t place = ls_hook_place_in_file(data);
    if (place == 0) return hash_runs(data, run_bytes, axes, rank);
    return mix_hash(mix_hash(UINT64_MAX, run_bytes * count_runs(axes, rank)), place);
}

/* Mixes the hash of each row into its element of `hashes`. The other arguments describe the first row. */
EXPORTED void ls_hook_hash_rows(const char* data, size_t run_bytes, const struct axis* axes, size_t rank,
                                int64_t row_step_bytes, size_t rows, uint64_t* hashes) {
    for (size_t row = 0; row < rows; ++row)
        hashes[row] = mix_hash(hashes[row], hash_runs(data + (int64_t)row * row_step_bytes, run_bytes, axes, rank));
}

struct float_format {
    unsigned bits;
    uint64_t largest;  /* The greatest magnitude that is finite, */
    uint64_t infinity; /* and the greatest that is not NaN. */
    int only_nan;      /* Where it is not 0, the one byte that is not finite. */
};

static const struct float_format float_formats[] = {
    [LS_FLOAT16] = {16, 0x7BFF, 0x7C00, 0},
    [LS_FLOAT32] = {32, 0x7F7FFFFF, 0x7F800000, 0},
    [LS_FLOAT64] = {64, 0x7FEFFFFFFFFFFFFF, 0x7FF0000000000000, 0},
    [LS_BFLOAT16] = {16, 0x7F7F, 0x7F80, 0},
    [LS_FLOAT8_E4M3FN] = {8, 0x7E, 0x7E, 0},
    [LS_FLOAT8_E4M3FNUZ] = {8, 0, 0, 0x80},
    [LS_FLOAT8_E5M2] = {8, 0x7B, 0x7C, 0},
    [LS_FLOAT8_E5M2FNUZ] = {8, 0, 0, 0x80},
    [LS_FLOAT8_E8M0FNU] = {8, 0, 0, 0xFF},
};

#ifdef __x86_64__
#define WITH_WIDE_VECTORS __attribute__((target("avx2")))
#define HAS_WIDE_VECTORS __builtin_cpu_supports("avx2")
#else
#define WITH_WIDE_VECTORS
#define HAS_WIDE_VECTORS false
#endif

/* Adds `addends` to the magnitudes of the numbers in each word, and gives all the bits that any sum has. */
static inline __attribute__((always_inline)) uint64_t sums_of(const char* bytes, size_t count, uint64_t magnitudes,
                                                              uint64_t addends) {
    typedef uint64_t words __attribute__((vector_size(4 * WORD_BYTES)));
    /* One core fetches from several places of memory at once faster than from one. */
    enum { STREAMS = 8 };
    const size_t stream_bytes = count / STREAMS / sizeof(words) * sizeof(words);
    words sums = {0};
    for (size_t at = 0; at < stream_bytes; at += sizeof(words)) {
#pragma GCC unroll 8
        for (size_t stream = 0; stream < STREAMS; ++stream) {
            words some;
            memcpy(&some, bytes + stream * stream_bytes + at, sizeof some);
            sums |= (some & magnitudes) + addends;
        }
    }
    uint64_t sum = sums[0] | sums[1] | sums[2] | sums[3];
    size_t at = STREAMS * stream_bytes;
    for (; at + WORD_BYTES <= count; at += WORD_BYTES) sum |= (word_at(bytes + at, WORD_BYTES) & magnitudes) + addends;
    return sum | ((word_at(bytes + at, count - at) & magnitudes) + addends);
}

WITH_WIDE_VECTORS static uint64_t wide_sums_of(const char* bytes, size_t count, uint64_t magnitudes, uint64_t addends) {
    return sums_of(bytes, count, magnitudes, addends);
}

EXPORTED bool ls_hook_has_non_finite(const char* data, size_t run_bytes, const struct axis* axes, size_t rank,
                                     enum ls_dtype dtype, bool only_nan) {
    const struct float_format* format = &float_formats[dtype];
    const uint64_t ones = UINT64_MAX / (UINT64_MAX >> (64 - format->bits));
    const uint64_t magnitude = (UINT64_C(1) << (format->bits - 1)) - 1;
    const uint64_t magnitudes = ones * magnitude;
    /* With this added, a magnitude above the limit carries into the place of the sign. */
    const uint64_t addends = ones * (magnitude - (only_nan ? format->infinity : format->largest));
    const bool is_wide = HAS_WIDE_VECTORS;
    const uint64_t runs = count_runs(axes, rank);
    for (uint64_t run = 0; run < runs; ++run) {
        const char* bytes = run_at(data, axes, rank, run);
        if (format->only_nan != 0) {
            if (memchr(bytes, format->only_nan, run_bytes)) return true;
            continue;
        }
        const uint64_t sums = is_wide ? wide_sums_of(bytes, run_bytes, magnitudes, addends)
                                      : sums_of(bytes, run_bytes, magnitudes, addends);
        if (sums & ~magnitudes) return true;
    }
    return false;
}
