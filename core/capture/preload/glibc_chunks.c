#include "core/capture/preload/glibc_chunks.h"

#include "core/capture/preload/shadow.h"
#include "core/capture/system.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <string.h>

enum { PREVIOUS_IN_USE = 1, IS_MAPPED = 2, FLAGS = 7, ALIGNMENT = 16, MAX_CACHED_BYTES = 1040, ADDRESS_BITS = 48 };

struct chunk {
    size_t previous_bytes; /* Only if that one is free. */
    size_t bytes_and_flags;
};

/* The kernel reads the mask before it finds fault with the first argument. */
static bool is_readable(const struct chunk* chunk) {
    const int callers_errno = errno;
    const bool readable = syscall(SYS_rt_sigprocmask, -1, &chunk->bytes_and_flags, NULL, 8) != 0 && errno == EINVAL;
    errno = callers_errno;
    return readable;
}

/* 0 unless it could be a chunk's header. */
static size_t chunk_bytes(const struct chunk* chunk) {
    const size_t bytes = (uintptr_t)chunk % ALIGNMENT == 0 && is_readable(chunk) ? chunk->bytes_and_flags & ~FLAGS : 0;
    return bytes % ALIGNMENT == 0 && bytes >> ADDRESS_BITS == 0 ? bytes : 0;
}

static const struct chunk* chunk_at(uintptr_t address) {
    return (const struct chunk*)address;
}

size_t bytes_of_chunk_in_use(const void* memory) {
    const uintptr_t start = (uintptr_t)memory - sizeof(struct chunk);
    const struct chunk* chunk = chunk_at(start);
    const size_t bytes = chunk_bytes(chunk);
    if (bytes < 2 * sizeof *chunk) return 0;
    if (chunk->bytes_and_flags & IS_MAPPED)
        return ((start - chunk->previous_bytes) | (start + bytes)) % (size_t)getpagesize() == 0 ? bytes : 0;
    /* A chunk that was merged with the one before it keeps its old header. */
    if (!(chunk->bytes_and_flags & PREVIOUS_IN_USE) &&
        chunk_bytes(chunk_at(start - chunk->previous_bytes)) != chunk->previous_bytes)
        return 0;
    const struct chunk* next = chunk_at(start + bytes);
    return chunk_bytes(next) > 0 && (next->bytes_and_flags & PREVIOUS_IN_USE) ? bytes : 0;
}

static bool was_freed(uintptr_t memory) {
    const uint8_t* shadow = shadow_of((const void*)memory);
    return shadow && (*shadow & SHADOW_FREED);
}

/* The first word links to the cache's next block, or to its header. One that was taken out again and never written
 * still has that link, but the thread's cache has cleared its second word. */
bool looks_cached(const void* memory, size_t chunk_bytes) {
    const uintptr_t* words = memory;
    if (chunk_bytes > MAX_CACHED_BYTES || words[1] == 0) return false;
    const bool is_scrambled = strverscmp(gnu_get_libc_version(), "2.32") >= 0;
    const uintptr_t link = words[0] ^ (is_scrambled ? (uintptr_t)memory >> 12 : 0);
    return link == 0 || (link % ALIGNMENT == 0 && link >> ADDRESS_BITS == 0 &&
                         (was_freed(link) || was_freed(link + sizeof(struct chunk))));
}
