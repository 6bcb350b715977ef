/* Memory that the program maps for itself: Python's arenas, and the shared memory that batches cross processes in.
 * Mapped files and bare reservations of addresses are left out. */

#include "core/capture/log.h"
#include "core/capture/preload/hook_mapped_files.h"
#include "core/capture/preload/next.h"
#include "core/capture/preload/shadow.h"

#include <errno.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/vfs.h>

static bool is_programs_call(void) {
    return own_work_depth == 0 && ls_is_recording();
}

/* /dev is such a mount too, and a GPU's driver maps its devices. */
static bool is_shared_memory(int descriptor) {
    const int callers_errno = errno;
    struct statfs mount;
    struct stat file;
    const bool found = fstatfs(descriptor, &mount) == 0 && mount.f_type == TMPFS_MAGIC &&
                       syscall(SYS_fstat, descriptor, &file) == 0 && S_ISREG(file.st_mode);
    errno = callers_errno;
    return found;
}

/* A census finds Python's arenas by these marks. */
static void mark_arena(const void* memory, size_t bytes, bool is_mapped) {
    uint8_t* shadow = bytes == ARENA_BYTES || bytes == OLD_ARENA_BYTES ? shadow_of(memory) : NULL;
    if (shadow && (is_mapped || (*shadow & SHADOW_ARENA)))
        *shadow = !is_mapped ? 0 : bytes == ARENA_BYTES ? SHADOW_ARENA : SHADOW_OLD_ARENA;
}

/* Another allocator maps pages as it starts, when dlsym could not allocate. So these two go straight to the kernel. */
EXPORTED void* mmap(void* wanted, size_t bytes, int protection, int flags, int descriptor, off_t offset) {
    void* memory = (void*)syscall(SYS_mmap, wanted, bytes, (long)protection, (long)flags, (long)descriptor, offset);
    if (memory != MAP_FAILED && flags == (MAP_PRIVATE | MAP_ANONYMOUS)) mark_arena(memory, bytes, true);
    if (memory == MAP_FAILED || !log_control || !is_programs_call()) return memory;
    const bool is_shared = flags & MAP_SHARED;
    if (flags & MAP_FIXED) forget_mapped_files(memory, bytes);
    if (!(flags & MAP_ANONYMOUS) && !(is_shared && is_shared_memory(descriptor))) {
        note_mapped_file(memory, bytes, descriptor, offset);
    } else if ((protection & PROT_WRITE) && !(flags & (MAP_NORESERVE | MAP_STACK))) {
        const struct activity* activity = thread_activity();
        LOG_BLOCK_EVENT(heap_allocated, .address = (uintptr_t)memory, .bytes = bytes, .family = LS_FAMILY_MAPPING,
                        .is_shared = is_shared, .batch = activity->batch, .sample = if_known(activity->sample));
    }
    return memory;
}

EXPORTED int munmap(void* memory, size_t bytes) {
    mark_arena(memory, bytes, false);
    if (log_control && is_programs_call()) {
        forget_mapped_files(memory, bytes);
        LOG_BLOCK_EVENT(unmapped, .address = (uintptr_t)memory, .bytes = bytes);
    }
    return (int)syscall(SYS_munmap, memory, bytes);
}

EXPORTED void* mmap64(void* wanted, size_t bytes, int protection, int flags, int descriptor, off64_t offset)
    __attribute__((alias("mmap")));

EXPORTED void* mremap(void* memory, size_t old_bytes, size_t bytes, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    void* wanted = flags & MREMAP_FIXED ? va_arg(rest, void*) : NULL;
    va_end(rest);
    if (log_control && is_programs_call()) forget_mapped_files(memory, old_bytes);
    void* moved = (void*)syscall(SYS_mremap, memory, old_bytes, bytes, (long)flags, wanted);
    if (moved != MAP_FAILED && log_control && is_programs_call())
        LOG_BLOCK_EVENT(unmapped, .address = (uintptr_t)memory, .bytes = old_bytes, .moved_to = (uintptr_t)moved,
                        .moved_bytes = bytes);
    return moved;
}
