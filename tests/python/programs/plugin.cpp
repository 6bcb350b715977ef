// For plugin_host.cpp to open with RTLD_DEEPBIND.

#include <cstdlib>

extern "C" void* allocateBytes(std::size_t bytes) {
    return std::malloc(bytes);
}

extern "C" void freeBytes(void* memory) {
    std::free(memory);
}

extern "C" long* makeNumber() {
    return new long;
}

extern "C" void deleteNumber(const long* number) {
    delete number;
}
