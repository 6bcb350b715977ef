#include "tests/fuzz/fuzz_support.h"

using namespace loaderscope;

LOADERSCOPE_FUZZ(input) {
    fuzz::readAsOneOf({{"a.csv"},
                       {"a.tsv"},
                       {"a.jsonl"},
                       {"a.json", {.format = "json"}},
                       {"a.txt"},
                       {"a.csv", {.delimiter = " ", .encoding = "utf-16"}}},
                      input);
}
