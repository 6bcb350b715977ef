#include "tests/fuzz/fuzz_support.h"

using namespace loaderscope;

LOADERSCOPE_FUZZ(input) {
    fuzz::readAsOneOf({{"a.tfrecord"}, {"part-0"}, {"a.rec"}}, input);
}
