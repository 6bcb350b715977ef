#include "core/datasets/sounds/clip.h"
#include "tests/fuzz/fuzz_support.h"

using namespace loaderscope;

// libsndfile loses a few KiB of libvorbis's when it refuses a damaged header, and gives no handle to close.
// NOLINTNEXTLINE(bugprone-reserved-identifier): LeakSanitizer's name for this
extern "C" __attribute__((visibility("default"))) const char* __lsan_default_suppressions() {
    return "leak:libvorbis.so\n";
}

LOADERSCOPE_FUZZ(input) {
    const auto header = readClipHeader(input);
    if (!header || header->frames > 1'000'000 / header->channels) return;
    const auto clip = decodeClip(input);
    fuzz::require(!clip || std::ssize(clip->values) == clip->header.frames * clip->header.channels,
                  "values fill their clip");
}
