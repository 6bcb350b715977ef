#include "core/datasets/formats/tables/protocol/reader_protocol.h"
#include "tests/fuzz/fuzz_support.h"

using namespace loaderscope;

// What a reader's process answers after its library has overwritten its memory.
LOADERSCOPE_FUZZ(input) {
    for (const auto& fields : {Unpacker(input).row(), unpackRow(input, 0), unpackRow(input, 1)})
        if (fields) fuzz::requireSound(*fields);
    fuzz::require(Unpacker(input).step().entries.size() <= input.size(), "a step's entries come from its reply");
}
