/* Small things that code inside a recorded program needs, where it may not allocate. */
#ifndef LOADERSCOPE_CAPTURE_SYSTEM_H
#define LOADERSCOPE_CAPTURE_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { PAGE_BYTES = 4096 };

/* Zeroed pages that take no memory until they are written, or null. Bypasses any replacement of mmap. */
static inline void* map_zeros(size_t bytes) {
    void* pages = (void*)syscall(SYS_mmap, NULL, bytes, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) return NULL;
    madvise(pages, bytes, MADV_NOHUGEPAGE);
    return pages;
}

static inline void unmap_pages(void* pages, size_t bytes) {
    if (pages) syscall(SYS_munmap, pages, bytes);
}

static inline uint64_t mix_hash(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 29);
}

#endif
