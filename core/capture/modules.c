#include "core/capture/modules.h"

#include "core/capture/fields.h"
#include "core/capture/log.h"
#include "core/capture/system.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_MODULES = 8192 };

static struct {
    uintptr_t start;
    uintptr_t end;
} known[MAX_MODULES]; /* By address. */
static size_t known_count;

void forget_modules(void) {
    known_count = 0;
}

static size_t first_ending_after(uintptr_t address) {
    size_t low = 0;
    for (size_t high = known_count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (known[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_known(uintptr_t address) {
    const size_t index = first_ending_after(address);
    return index < known_count && known[index].start <= address;
}

/* "START-END r-xp OFFSET DEVICE INODE   PATH" */
static void announce_mapping(char* line) {
    static unsigned char room[PATH_MAX + 64];
    const uintptr_t start = strtoull(line, &line, 16);
    const uintptr_t end = strtoull(line + 1, &line, 16);
    if (line[3] != 'x' || is_known(start) || known_count == MAX_MODULES) return;
    struct fields module = fields_in(room, sizeof room);
    const uint64_t file_offset = strtoull(line + 5, &line, 16);
    PUT_EVENT(&module, module_mapped, .start = start, .end = end, .file_offset = file_offset,
              .path = strchr(line, '/'));
    if (!append_fields(&module, 0)) return;

    const size_t index = first_ending_after(start);
    memmove(&known[index + 1], &known[index], (known_count++ - index) * sizeof *known);
    known[index].start = start;
    known[index].end = end;
}

/* The dynamic loader's own list is behind a lock that a child of fork may find taken for ever. */
static void announce_new_mappings(void) {
    static char text[4 * PATH_MAX];
    const long descriptor = syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    size_t kept = 0;
    for (long count; (count = syscall(SYS_read, descriptor, text + kept, sizeof text - kept)) > 0;) {
        char* line = text;
        const char* end = text + kept + count;
        for (char* line_end; (line_end = memchr(line, '\n', (size_t)(end - line))); line = line_end + 1) {
            *line_end = '\0';
            announce_mapping(line);
        }
        kept = (size_t)(end - line);
        memmove(text, line, kept);
    }
    syscall(SYS_close, descriptor);
}

void announce_modules_of(const uintptr_t* addresses, size_t count) {
    for (size_t frame = 0; frame < count; ++frame) {
        if (is_known(addresses[frame] - 1)) continue;
        announce_new_mappings();
        return;
    }
}
