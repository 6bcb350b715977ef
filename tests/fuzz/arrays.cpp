#include "tests/fuzz/fuzz_support.h"

using namespace loaderscope;

LOADERSCOPE_FUZZ(input) {
    fuzz::readAsOneOf({{"a.npy"},
                       {"a-idx3-ubyte"},
                       {"test_batch.bin"},
                       {"train.bin"},
                       {"a.bin", {.tokenDtype = DType::UInt16, .sequenceLength = 3}},
                       {"a.safetensors"}},
                      input);
}
