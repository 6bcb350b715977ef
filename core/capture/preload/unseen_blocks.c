#include "core/capture/preload/unseen_blocks.h"

#include "core/capture/preload/gaps.h"
#include "core/capture/preload/glibc_chunks.h"
#include "core/capture/preload/next.h"
#include "core/capture/preload/programs.h"
#include "core/capture/preload/shadow.h"

#include <dlfcn.h>
#include <string.h>

enum { BYPASSED_EVIDENCE = HEAP_CHECKS | LS_EVIDENCE_ALLOCATIONS, MAX_SEARCHED_BYTES = 16 << 20 };

static bool is_bypassed;
static bool was_explained;

bool is_heap_bypassed(void) {
    return __atomic_load_n(&is_bypassed, __ATOMIC_RELAXED);
}

void note_unseen_block(void) {
    __atomic_store_n(&is_bypassed, true, __ATOMIC_RELAXED);
    if (__atomic_load_n(&was_explained, __ATOMIC_RELAXED)) return;
    LOG_GAP_ONCE(BYPASSED_EVIDENCE,
                 "some code calls the C library's allocator directly, so its blocks were neither recorded nor checked; "
                 "run it once without RTLD_DEEPBIND, and with malloc not looked up in libc.so.6 by name");
}

/* A freed block's headers may live on inside a larger one that has taken its place. */
static bool lies_in_seen_block(const char* memory) {
    for (size_t back = SHADOW_GRAIN_BYTES; back <= MAX_SEARCHED_BYTES; back += SHADOW_GRAIN_BYTES) {
        const uint8_t* shadow = shadow_of(memory - back);
        if (shadow && is_live(*shadow)) return bytes_of_chunk_in_use(memory - back) > back;
    }
    return false;
}

bool is_unseen_block(const void* memory) {
    const size_t bytes = bytes_of_chunk_in_use(memory);
    return bytes > 0 && (is_heap_bypassed() || !(looks_cached(memory, bytes) || lies_in_seen_block(memory)));
}

/* Drivers and the system's plug-ins are opened so too. They are named only once one of their blocks turns up. */
static __attribute__((noinline)) void note_deep_binding(const char* path) {
    __atomic_store_n(&is_bypassed, true, __ATOMIC_RELAXED);
    if (!strchr(path, '/') || strncmp(path, "/usr/lib", 8) == 0 || strncmp(path, "/lib", 4) == 0) return;
    if (__atomic_exchange_n(&was_explained, true, __ATOMIC_RELAXED)) return;
    log_gap(BYPASSED_EVIDENCE, LS_EXTENT_PART,
            "%s was opened with RTLD_DEEPBIND, so its blocks were neither recorded nor checked; run it once without "
            "that flag",
            file_name_of(path), NULL);
}

/* The dynamic loader searches the folders of whoever calls it, so this must end in a jump rather than a call. */
EXPORTED void* dlopen(const char* path, int flags) {
    if (path && (flags & (RTLD_DEEPBIND | RTLD_NOLOAD)) == RTLD_DEEPBIND) note_deep_binding(path);
    return NEXT(dlopen)(path, flags);
}
