#include "core/capture/modules.h"

#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>

enum { MAX_MODULES = 4096 };

struct range {
    uintptr_t start;
    uintptr_t end;
};

static struct range known[MAX_MODULES];
static size_t known_count;
static struct range own_code;
static unsigned long long loads_seen;

struct search {
    module_announcer announce;
    unsigned long long loads_before;
};

static bool contains(struct range range, uintptr_t address) {
    return address >= range.start && address < range.end;
}

static bool is_known(uintptr_t address) {
    for (size_t index = 0; index < known_count; ++index) {
        if (contains(known[index], address)) return true;
    }
    return false;
}

static int visit_module(struct dl_phdr_info* module, size_t size, void* context) {
    (void)size;
    const struct search* search = context;
    loads_seen = module->dlpi_adds;
    if (loads_seen == search->loads_before || known_count == MAX_MODULES) return 1;

    struct range code = {0, 0};
    for (size_t index = 0; index < module->dlpi_phnum; ++index) {
        const ElfW(Phdr)* segment = &module->dlpi_phdr[index];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X)) continue;
        if (code.end == 0) code.start = module->dlpi_addr + segment->p_vaddr;
        code.end = module->dlpi_addr + segment->p_vaddr + segment->p_memsz;
    }
    if (code.end == 0 || is_known(code.start)) return 0;
    known[known_count++] = code;
    if (contains(code, (uintptr_t)visit_module)) own_code = code;

    char path[PATH_MAX];
    if (realpath(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe", path))
        search->announce(path, module->dlpi_addr);
    return 0;
}

void announce_modules_of(void* const* addresses, size_t count, module_announcer announce) {
    for (size_t frame = 0; frame < count; ++frame) {
        if (is_known((uintptr_t)addresses[frame])) continue;
        struct search search = {announce, loads_seen};
        dl_iterate_phdr(visit_module, &search);
        return;
    }
}

size_t count_own_frames(void* const* addresses, size_t count) {
    while (count > 0 && !contains(own_code, (uintptr_t)addresses[count - 1])) --count;
    return count;
}

void forget_modules(void) {
    known_count = 0;
    loads_seen = 0;
}
