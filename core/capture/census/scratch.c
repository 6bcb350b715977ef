#include "core/capture/census/scratch.h"

#include "core/capture/system.h"

enum { GRAIN_BYTES = 1 << 16 };

void* extend_scratch(struct scratch* scratch, size_t bytes) {
    if (bytes > scratch->room_bytes - scratch->bytes || !scratch->start) {
        const size_t room = (2 * scratch->room_bytes + bytes + GRAIN_BYTES) / GRAIN_BYTES * GRAIN_BYTES;
        void* moved = scratch->start
                          ? (void*)syscall(SYS_mremap, scratch->start, scratch->room_bytes, room, (long)MREMAP_MAYMOVE)
                          : map_zeros(room);
        if (!moved || moved == MAP_FAILED) return NULL;
        scratch->start = moved;
        scratch->room_bytes = room;
    }
    scratch->bytes += bytes;
    return (char*)scratch->start + scratch->bytes - bytes;
}

void release_scratch(struct scratch* scratch) {
    unmap_pages(scratch->start, scratch->room_bytes);
    *scratch = (struct scratch){0};
}
