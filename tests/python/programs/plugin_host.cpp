// Soundly frees blocks whose allocation the recorder cannot see, at addresses that it has seen freed. The first
// argument says where they come from, and a second asks for a real double free at the end.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <string_view>

#define FIND(library, name, type) reinterpret_cast<type>(dlsym(library, name))

int main(int count, char** arguments) {
    const bool isDeep = std::string_view(arguments[1]) == "deep";
    // Only this program's own search path leads to the plug-in.
    void* library = isDeep ? dlopen("plugin", RTLD_NOW | RTLD_DEEPBIND) : dlopen("libc.so.6", RTLD_NOW);
    const auto allocate = FIND(library, isDeep ? "allocateBytes" : "malloc", void* (*)(std::size_t));
    const auto release = FIND(library, isDeep ? "freeBytes" : "free", void (*)(void*));
    const std::size_t first = std::strtoul(std::getenv("FIRST_BYTES"), nullptr, 10);
    int reused = 0;
    for (const std::size_t bytes : {first, 24UL, 100UL, 1000UL, 5000UL, 60'000UL, 64UL << 20}) {
        for (const bool isWritten : {false, true}) {
            void* volatile seen = std::malloc(bytes);
            std::free(seen);
            void* unseen = allocate(bytes);
            reused += unseen == seen;
            if (isWritten) std::memset(unseen, 1, 24);
            std::free(unseen);
        }
    }
    char* volatile large = new char[50'000];
    release(large);
    void* before = allocate(3000);
    std::free(allocate(3000));
    std::free(before);
    if (isDeep) {
        delete FIND(library, "makeNumber", long* (*)())();
        FIND(library, "deleteNumber", void (*)(long*))(new long);
    }
    std::printf("%s reused\n", reused >= 10 ? "many" : "few");
    std::fflush(stdout);
    if (count == 2) return 0;
    void* volatile small = std::malloc(40);
    std::free(small);
    std::free(small);  // NOLINT(clang-analyzer-unix.Malloc) [again]
}
