#include "tests/fuzz/fuzz_support.h"

using namespace loaderscope;

LOADERSCOPE_FUZZ(input) {
    fuzz::readAsOneOf({{.name = "a.idx", .options = {.format = "megatron"}, .companion = "a.bin"}}, input);
}
