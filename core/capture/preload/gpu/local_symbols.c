#include "core/capture/preload/gpu/local_symbols.h"

#include "core/capture/system.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>

struct elf_file {
    const char* start;
    size_t bytes;
};

/* Null unless it lies within the file. */
static const void* part_of(struct elf_file file, size_t offset, size_t bytes) {
    return offset <= file.bytes && bytes <= file.bytes - offset ? file.start + offset : NULL;
}

static void search_table(struct elf_file file, const ElfW(Shdr) * table, const ElfW(Shdr) * strings, uintptr_t base,
                         struct local_symbol* symbols, size_t count) {
    const ElfW(Sym)* entries = part_of(file, table->sh_offset, table->sh_size);
    const char* names = part_of(file, strings->sh_offset, strings->sh_size);
    if (!entries || !names || strings->sh_size == 0 || names[strings->sh_size - 1] != '\0') return;
    for (const ElfW(Sym)* entry = entries; entry < entries + table->sh_size / sizeof *entry; ++entry) {
        if (entry->st_shndx == SHN_UNDEF || entry->st_name >= strings->sh_size) continue;
        for (struct local_symbol* symbol = symbols; symbol < symbols + count; ++symbol) {
            if (strcmp(symbol->name, names + entry->st_name) != 0) continue;
            symbol->address = base + entry->st_value;
            symbol->bytes = entry->st_size;
        }
    }
}

static void search_file(struct elf_file file, uintptr_t base, struct local_symbol* symbols, size_t count) {
    const ElfW(Ehdr)* header = part_of(file, 0, sizeof *header);
    /* The headers differ if the file has been replaced since it was loaded. */
    if (!header || memcmp(header, (const void*)base, sizeof *header) != 0) return;
    const ElfW(Shdr)* sections = part_of(file, header->e_shoff, header->e_shnum * sizeof *sections);
    for (size_t index = 0; sections && index < header->e_shnum; ++index) {
        if (sections[index].sh_type == SHT_SYMTAB && sections[index].sh_link < header->e_shnum)
            search_table(file, &sections[index], &sections[sections[index].sh_link], base, symbols, count);
    }
}

void find_local_symbols(uintptr_t address, struct local_symbol* symbols, size_t count) {
    Dl_info library;
    const int descriptor = dladdr((void*)address, &library) ? open(library.dli_fname, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0) return;
    struct stat facts;
    const size_t bytes = fstat(descriptor, &facts) == 0 ? (size_t)facts.st_size : 0;
    void* start = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (start == MAP_FAILED) return;
    search_file((struct elf_file){start, bytes}, (uintptr_t)library.dli_fbase, symbols, count);
    unmap_pages(start, bytes);
}
