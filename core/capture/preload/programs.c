#include "core/capture/preload/programs.h"

#include "core/capture/system.h"

#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_INTERPRETERS = 4, MAX_SEGMENTS = 64, FIRST_LINE_BYTES = 256 };

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker chose this name
extern const char __ehdr_start[] __attribute__((visibility("hidden")));

const char* file_name_of(const char* path) {
    const char* slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* The C library's own calls would be logged, or be points where the thread can be cancelled. */
static bool is_runnable(const char* path, struct stat* file) {
    return syscall(SYS_newfstatat, AT_FDCWD, path, file, 0) == 0 && S_ISREG(file->st_mode) &&
           syscall(SYS_faccessat, AT_FDCWD, path, X_OK) == 0;
}

static bool read_at(long descriptor, size_t offset, void* into, size_t bytes) {
    return syscall(SYS_pread64, descriptor, into, bytes, offset) > 0;
}

static enum program_kind kind_of_binary(long descriptor, const ElfW(Ehdr) * header, const char* path) {
    const ElfW(Ehdr)* own = (const ElfW(Ehdr)*)__ehdr_start;
    if (header->e_ident[EI_CLASS] != own->e_ident[EI_CLASS] || header->e_machine != own->e_machine)
        return PROGRAM_FOREIGN;
    for (size_t index = 0; index < header->e_phnum && index < MAX_SEGMENTS; ++index) {
        ElfW(Phdr) segment = {0};
        read_at(descriptor, header->e_phoff + index * sizeof segment, &segment, sizeof segment);
        if (segment.p_type != PT_INTERP) continue;
        char loader[FIRST_LINE_BYTES] = {0};
        read_at(descriptor, segment.p_offset, loader, sizeof loader - 1);
        return strstr(loader, "ld-musl") ? PROGRAM_FOREIGN : PROGRAM_ORDINARY;
    }
    /* The dynamic loader can be run by name, and names no other. */
    return strncmp(file_name_of(path), "ld-", 3) == 0 ? PROGRAM_ORDINARY : PROGRAM_STATIC;
}

static bool changes_identity(const struct stat* file) {
    return ((file->st_mode & S_ISUID) && file->st_uid != getuid()) ||
           ((file->st_mode & S_ISGID) && file->st_gid != getgid());
}

struct program inspect_program(const char* path) {
    struct program program = {PROGRAM_ORDINARY, false};
    union {
        ElfW(Ehdr) header;
        char line[FIRST_LINE_BYTES];
    } starts[2];
    for (size_t depth = 0; path && depth <= MAX_INTERPRETERS; ++depth) {
        struct stat file;
        if (!is_runnable(path, &file)) return (struct program){PROGRAM_ABSENT, false};
        /* The other one holds `path`. */
        char* line = memset(starts[depth % 2].line, 0, FIRST_LINE_BYTES);
        const long descriptor = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
        read_at(descriptor, 0, line, FIRST_LINE_BYTES - 1);
        if (memcmp(line, ELFMAG, SELFMAG) == 0)
            program.kind = kind_of_binary(descriptor, &starts[depth % 2].header, path);
        syscall(SYS_close, descriptor);
        if (memcmp(line, "#!", 2) != 0) {
            if (changes_identity(&file)) program.kind = PROGRAM_PRIVILEGED;
            break;
        }
        line[strcspn(line, "\n")] = '\0';
        program.is_python_script |= strstr(line, "python") != NULL;
        char* interpreter = line + 2 + strspn(line + 2, " \t");
        interpreter[strcspn(interpreter, " \t")] = '\0';
        path = *interpreter ? interpreter : NULL;
    }
    return program;
}

const char* find_on_path(const char* name, char (*room)[PATH_MAX]) {
    if (strchr(name, '/')) return name;
    const char* folder = secure_getenv("PATH");
    if (!folder) folder = "/bin:/usr/bin";
    for (size_t length = 0;; folder += length + 1) {
        length = strcspn(folder, ":");
        struct stat file;
        if (length + strlen(name) + 2 <= sizeof *room) {
            char* end = mempcpy(*room, folder, length);
            if (length > 0) *end++ = '/';
            memcpy(end, name, strlen(name) + 1);
            if (is_runnable(*room, &file)) return *room;
        }
        if (folder[length] == '\0') return NULL;
    }
}

bool is_installed_tool(const char* path) {
    static const char* const folders[] = {"/bin/", "/sbin/", "/libexec/", "/lib/", "/lib64/"};
    if (path[0] != '/' || strstr(path, "/build") || strstr(path, "-build")) return false;
    for (size_t index = 0; index < COUNT_OF(folders); ++index) {
        if (strstr(path, folders[index])) return true;
    }
    return false;
}

static bool is_users_program(const char* word) {
    const char* name = file_name_of(word);
    const char* extension = strrchr(name, '.');
    if (word[0] == '-' || strchr(word, '=')) return false;
    if (strncmp(name, "python", 6) == 0 && name[6 + strspn(name + 6, "0123456789.t")] == '\0') return true;
    if (extension && (strcmp(extension, ".py") == 0 || strcmp(extension, ".sh") == 0)) return true;
    struct stat file;
    return name != word && !is_installed_tool(word) && is_runnable(word, &file);
}

bool names_users_program(const char* text, char (*name)[NAME_MAX + 1]) {
    static const char separators[] = " \t\n;&|()'\"";
    char word[PATH_MAX];
    while (*(text += strspn(text, separators))) {
        const size_t length = strcspn(text, separators);
        *(char*)mempcpy(word, text, length < sizeof word ? length : 0) = '\0';
        text += length;
        if (strlen(file_name_of(word)) > NAME_MAX || !is_users_program(word)) continue;
        memcpy(*name, file_name_of(word), strlen(file_name_of(word)) + 1);
        return true;
    }
    return false;
}
