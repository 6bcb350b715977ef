#include "core/datasets/formats/pickle/pickle.h"
#include "tests/fuzz/fuzz_support.h"

using namespace loaderscope;

LOADERSCOPE_FUZZ(input) {
    // Only what parses is worth a file and a thread.
    if (input.empty() || !Pickle::parse(input.subspan(1), 100'000)) return;
    fuzz::readAsOneOf({{"test_batch"}}, input);
}
