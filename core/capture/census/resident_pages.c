#include "core/capture/census/resident_pages.h"

#include "core/base/wire/census.h"
#include "core/capture/system.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    READ_BYTES = 1 << 16,
    ENTRIES_PER_READ = 1024,
    /* A mapping that is this many times as large as what it holds, such as a huge file, is not read page by page. */
    SPARSE_RATIO = 64,
    LEAST_SPARSE_BYTES = 1 << 28,
    PARTS_OF_SPARSE_MAPPING = 1024
};
static const uint64_t page_is_present = UINT64_C(1) << 63;
static const uint64_t page_is_exclusive = UINT64_C(1) << 56;

struct listed_mapping {
    struct ls_mapping mapping;
    const char* name;
    uint64_t resident_bytes;
};

/* These go straight to the kernel, since in a recorded program the C library's calls are watched. */
static long open_in(const char* folder, const char* name) {
    char path[64];
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    return syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
}

static bool read_text(long descriptor, struct scratch* text) {
    for (;;) {
        char* room = extend_scratch(text, READ_BYTES);
        if (!room) return false;
        const long bytes = syscall(SYS_read, descriptor, room, READ_BYTES - 1);
        text->bytes -= READ_BYTES - (size_t)(bytes > 0 ? bytes : 0);
        if (bytes > 0) continue;
        *room = '\0';
        return bytes == 0 && text->bytes > 0;
    }
}

static bool read_page_states(long pagemap, const struct ls_mapping* mapping, uint8_t* states) {
    uint64_t entries[ENTRIES_PER_READ];
    for (uint64_t page = 0; page < mapping->pages; page += ENTRIES_PER_READ) {
        const uint64_t count = mapping->pages - page < ENTRIES_PER_READ ? mapping->pages - page : ENTRIES_PER_READ;
        const uint64_t offset = (mapping->address / mapping->page_bytes + page) * sizeof *entries;
        if (syscall(SYS_pread64, pagemap, entries, count * sizeof *entries, offset) != (long)(count * sizeof *entries))
            return false;
        for (uint64_t index = 0; index < count; ++index) {
            states[page + index] = !(entries[index] & page_is_present)    ? LS_PAGE_ABSENT
                                   : (entries[index] & page_is_exclusive) ? LS_PAGE_EXCLUSIVE
                                                                          : LS_PAGE_SHARED;
        }
    }
    return true;
}

static bool append_mapping(struct listed_mapping listed, long pagemap, struct scratch* out) {
    struct ls_mapping* mapping = &listed.mapping;
    const bool is_code = mapping->flags & LS_MAPPING_EXECUTABLE;
    if (listed.resident_bytes == 0 && !is_code) return true;
    const bool is_sparse =
        mapping->bytes >= LEAST_SPARSE_BYTES && mapping->bytes / SPARSE_RATIO > listed.resident_bytes;
    /* Nothing in a library or in the recorder's own tables has an owner to look for, and they are large. */
    const uint32_t own_flags = LS_MAPPING_UNRESERVED | LS_MAPPING_NO_HUGE_PAGES;
    const char* suffix = strstr(listed.name, ".so");
    const bool is_library = is_code || (suffix && (suffix[3] == '\0' || suffix[3] == '.'));
    const bool is_by_page = !is_sparse && !is_library && (mapping->flags & own_flags) != own_flags;
    mapping->page_bytes = is_by_page  ? (uint64_t)getpagesize()
                          : is_sparse ? mapping->bytes / PARTS_OF_SPARSE_MAPPING
                                      : mapping->bytes;
    mapping->pages = (mapping->bytes + mapping->page_bytes - 1) / mapping->page_bytes;
    char* room = extend_scratch(out, sizeof *mapping + mapping->name_bytes + mapping->pages);
    if (!room) return false;
    uint8_t* states = mempcpy(mempcpy(room, mapping, sizeof *mapping), listed.name, mapping->name_bytes);
    if (!is_by_page || !read_page_states(pagemap, mapping, states)) memset(states, LS_PAGE_SHARED, mapping->pages);
    return true;
}

/* "7f1c00000000-7f1c00021000 rw-p 00000000 00:00 0      name" */
static struct listed_mapping read_heading(char* line) {
    char* rest = line;
    const uint64_t address = strtoull(rest, &rest, 16);
    const uint64_t end = strtoull(rest + 1, &rest, 16);
    const char* access = rest + 1;
    const uint32_t flags = (access[2] == 'x' ? LS_MAPPING_EXECUTABLE : 0) | (access[3] == 's' ? LS_MAPPING_SHARED : 0);
    for (int word = 0; word < 4; ++word) {
        rest += strspn(rest, " ");
        rest += strcspn(rest, " ");
    }
    rest += strspn(rest, " ");
    return (struct listed_mapping){
        {.address = address, .bytes = end - address, .name_bytes = (uint32_t)strlen(rest), .flags = flags}, rest, 0};
}

static bool append_mappings(char* text, long pagemap, struct scratch* out) {
    struct listed_mapping listed = {0};
    for (char *line = text, *end = NULL; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        /* Each figure's name begins with a capital, and no address does. */
        if (*line < 'A' || *line > 'Z') {
            if (!append_mapping(listed, pagemap, out)) return false;
            listed = read_heading(line);
        } else if (strncmp(line, "Rss:", 4) == 0) {
            listed.resident_bytes = strtoull(line + 4, NULL, 10) << 10;
        } else if (strncmp(line, "Pss:", 4) == 0) {
            listed.mapping.proportional_bytes = strtoull(line + 4, NULL, 10) << 10;
        } else if (strncmp(line, "VmFlags:", 8) == 0) {
            listed.mapping.flags |= (strstr(line, " nr") ? LS_MAPPING_UNRESERVED : 0) |
                                    (strstr(line, " nh") ? LS_MAPPING_NO_HUGE_PAGES : 0);
        }
    }
    return append_mapping(listed, pagemap, out);
}

bool read_resident_pages(const char* folder, struct scratch* out) {
    const long listing = open_in(folder, "smaps");
    if (listing < 0) return false;
    const long pagemap = open_in(folder, "pagemap");
    struct scratch text = {0};
    const bool is_read = read_text(listing, &text) && append_mappings(text.start, pagemap, out);
    release_scratch(&text);
    syscall(SYS_close, listing);
    if (pagemap >= 0) syscall(SYS_close, pagemap);
    return is_read;
}
