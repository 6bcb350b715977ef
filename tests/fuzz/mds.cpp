#include "tests/fuzz/fuzz_support.h"

using namespace loaderscope;

LOADERSCOPE_FUZZ(input) {
    fuzz::readAsOneOf({{"a.mds"}, {"a.mds.gz"}, {.name = "index.json", .companion = "b.mds"}}, input);
}
