// Two paths that allocate at the same depth and through the same ten helpers, for twin_sites.py.
#include <cstdlib>

namespace {

[[gnu::noinline]] void* allocate(int helpers = 10) {
    return helpers > 1 ? allocate(helpers - 1) : std::malloc(5000);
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
