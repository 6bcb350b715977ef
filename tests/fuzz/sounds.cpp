#include "core/datasets/sounds/clip.h"
#include "tests/fuzz/fuzz_support.h"

using namespace loaderscope;

LOADERSCOPE_FUZZ(input) {
    const auto header = readClipHeader(input);
    if (!header || header->frames > 1'000'000 / header->channels) return;
    const auto clip = decodeClip(input);
    fuzz::require(!clip || std::ssize(clip->values) == clip->header.frames * clip->header.channels,
                  "values fill their clip");
}
