#include "tests/fuzz/fuzz_support.h"

using namespace loaderscope;

LOADERSCOPE_FUZZ(input) {
    fuzz::readAsOneOf({{"a.zip"}}, input);
}
