// Two paths that allocate at the same depth and through the same helper, for twin_sites.py.
#include <cstdlib>

namespace {

[[gnu::noinline]] void* allocate() {
    return std::malloc(5000);
}

[[gnu::noinline]] void* usualHeader() {
    return allocate();
}

[[gnu::noinline]] void* rareHeader() {
    return allocate();  // [rare]
}

}  // namespace

extern "C" void parse(bool isRare) {
    void* header = isRare ? rareHeader() : usualHeader();
    std::free(header);
    if (isRare) std::free(header);  // NOLINT(clang-analyzer-unix.Malloc): the fault that is to be found
}
