#include "core/datasets/images/image.h"
#include "tests/fuzz/fuzz_support.h"

using namespace loaderscope;

LOADERSCOPE_FUZZ(input) {
    const auto header = readImageHeader(input);
    if (!header || std::int64_t{header->height} * header->width > 1'000'000) return;
    for (const auto& image : {decodeImage(input), decodeImage(input, ImageChannels::Rgb), decodeThumbnail(input, 4)}) {
        fuzz::require(!image || std::ssize(image->pixels) == image->height * image->width * image->channels,
                      "pixels fill their picture");
    }
    if (const auto mask = decodeClasses(bytesField("mask", {input.begin(), input.end()}))) fuzz::requireSound({*mask});
}
