/* Lets the library load under glibc 2.17, whichever it was built on: a recorded program may start one that brings an
 * older C library of its own. Each function here is hidden, and takes the place of a newer one for this library alone.
 */

#include "core/capture/preload/next.h"

#include <dlfcn.h>
#include <link.h>

/* The headers would give each its default visibility, and some another name. */
#define IN_PLACE_OF(name) __asm__(#name) __attribute__((visibility("hidden")))

int own_fstat(int descriptor, void* status) IN_PLACE_OF(fstat);
int own_fstat(int descriptor, void* status) {
    return (int)syscall(SYS_fstat, descriptor, status);
}

/* From 2.38 on, the headers ask for versions that also read binary numbers. */
#define DEFINE_NUMBER_READER(type, name)                                                                               \
    type plain_##name(const char* text, char** end, int base) __asm__(#name);                                          \
    type own_##name(const char* text, char** end, int base) IN_PLACE_OF(__isoc23_##name);                              \
    type own_##name(const char* text, char** end, int base) {                                                          \
        return plain_##name(text, end, base);                                                                          \
    }

DEFINE_NUMBER_READER(long, strtol)
DEFINE_NUMBER_READER(long long, strtoll)
DEFINE_NUMBER_READER(unsigned long, strtoul)
DEFINE_NUMBER_READER(unsigned long long, strtoull)

/* libgcc finds unwind tables with this, if it was built on 2.35 or later. */
#ifdef DLFO_EH_SEGMENT_TYPE

static int (*find_object_without_lock)(void*, struct dl_find_object*);

__attribute__((constructor)) static void look_up_find_object(void) {
    find_object_without_lock = (int (*)(void*, struct dl_find_object*))find_next("_dl_find_object");
}

struct table_search {
    uintptr_t address;
    void* table;
};

static int search_module(struct dl_phdr_info* module, size_t size, void* given) {
    (void)size;
    struct table_search* search = given;
    bool holds_it = false;
    void* table = NULL;
    for (const ElfW(Phdr)* segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; ++segment) {
        const uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        holds_it |= segment->p_type == PT_LOAD && search->address - start < segment->p_memsz;
        if (segment->p_type == DLFO_EH_SEGMENT_TYPE) table = (void*)start;
    }
    if (holds_it) search->table = table;
    return holds_it;
}

int own_find_object(void* address, struct dl_find_object* found) IN_PLACE_OF(_dl_find_object);
int own_find_object(void* address, struct dl_find_object* found) {
    if (find_object_without_lock) return find_object_without_lock(address, found);
    struct table_search search = {(uintptr_t)address, NULL};
    dl_iterate_phdr(search_module, &search);
    *found = (struct dl_find_object){.dlfo_eh_frame = search.table};
    return search.table ? 0 : -1;
}

#endif
