#include "core/datasets/formats/features.h"
#include "core/datasets/formats/tables/caffe_messages.h"
#include "tests/fuzz/fuzz_support.h"

using namespace loaderscope;

LOADERSCOPE_FUZZ(input) {
    for (const auto& fields :
         {decodeExample(input), decodeOfRecord(input), decodeCaffeMessage(input).value_or(std::vector<Field>())})
        if (fields) fuzz::requireSound(*fields);
    fuzz::requireSound(labelExample(input), input.size());
    fuzz::requireSound(labelOfRecord(input), input.size());
}
