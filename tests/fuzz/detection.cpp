#include "core/base/locations.h"
#include "tests/fuzz/fuzz_support.h"

#include <fstream>

using namespace loaderscope;

LOADERSCOPE_FUZZ(input) {
    for (const char* folder : {"images", "labels"}) std::filesystem::create_directory(scratchFolder() / folder);
    std::ofstream(scratchFolder() / "images/a.pgm") << "P5 2 2 255 abcd";
    fuzz::readAsOneOf({{"a.json", {.format = "coco"}},
                       {"b.json"},
                       {"c.yaml"},
                       {.name = "labels/a.txt", .options = {.format = "yolo"}, .opensFolder = true}},
                      input);
}
