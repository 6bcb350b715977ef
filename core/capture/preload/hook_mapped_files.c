#include "core/capture/preload/hook_mapped_files.h"

#include "core/capture/log.h"
#include "core/capture/system.h"

#include <string.h>
#include <sys/stat.h>

struct mapped_file {
    uintptr_t start;
    uintptr_t end;
    uint64_t file;
    uint64_t offset;
};

/* By default the kernel allows a process no more mappings than this. */
enum { MAX_MAPPED_FILES = 1 << 16 };

/* Under the log's lock. Highest first, since the kernel hands out addresses downwards. */
static struct mapped_file* mapped_files;
static size_t mapped_count;

static size_t first_starting_below(uintptr_t address) {
    size_t low = 0;
    for (size_t high = mapped_count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (mapped_files[middle].start < address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Gives the errno for leave_log(), or -1 if there is nothing to look at. */
static int enter_if_any(void) {
    return __atomic_load_n(&mapped_count, __ATOMIC_RELAXED) == 0 ? -1 : enter_log();
}

void note_mapped_file(const void* memory, size_t bytes, int descriptor, off_t offset) {
    const int callers_errno = enter_log();
    if (callers_errno < 0) return;
    if (!mapped_files) mapped_files = map_zeros(MAX_MAPPED_FILES * sizeof *mapped_files);
    struct stat file;
    if (mapped_files && mapped_count < MAX_MAPPED_FILES && syscall(SYS_fstat, descriptor, &file) == 0 &&
        S_ISREG(file.st_mode)) {
        const size_t at = first_starting_below((uintptr_t)memory);
        memmove(mapped_files + at + 1, mapped_files + at, (mapped_count - at) * sizeof *mapped_files);
        /* A file that takes the place of a deleted one may get its inode, but not its time. */
        const uint64_t changed = mix_hash((uint64_t)file.st_ctim.tv_sec, (uint64_t)file.st_ctim.tv_nsec);
        mapped_files[at] = (struct mapped_file){(uintptr_t)memory, (uintptr_t)memory + bytes,
                                                mix_hash(changed, file.st_ino), (uint64_t)offset};
        __atomic_store_n(&mapped_count, mapped_count + 1, __ATOMIC_RELAXED);
    }
    leave_log(callers_errno);
}

/* One that loses only a part is forgotten whole. */
void forget_mapped_files(const void* memory, size_t bytes) {
    const int callers_errno = enter_if_any();
    if (callers_errno < 0) return;
    const size_t first = first_starting_below((uintptr_t)memory + bytes);
    size_t kept = first;
    while (kept < mapped_count && mapped_files[kept].end > (uintptr_t)memory) ++kept;
    if (kept > first) memmove(mapped_files + first, mapped_files + kept, (mapped_count - kept) * sizeof *mapped_files);
    __atomic_store_n(&mapped_count, mapped_count - (kept - first), __ATOMIC_RELAXED);
    leave_log(callers_errno);
}

EXPORTED uint64_t ls_hook_place_in_file(const void* address) {
    const int callers_errno = enter_if_any();
    if (callers_errno < 0) return 0;
    const size_t at = first_starting_below((uintptr_t)address + 1);
    const struct mapped_file* found = mapped_files + at;
    const bool is_mapped = at < mapped_count && (uintptr_t)address < found->end;
    const uint64_t place =
        is_mapped ? mix_hash(found->file, found->offset + ((uintptr_t)address - found->start)) | 1 : 0;
    leave_log(callers_errno);
    return place;
}
