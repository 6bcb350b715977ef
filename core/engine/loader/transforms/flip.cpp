#include "core/engine/loader/random_order.h"
#include "core/engine/loader/transforms/geometry.h"
#include "core/engine/loader/transforms/transform.h"

namespace loaderscope::inline engine {
namespace {

void mirrorInPlace(LoadingField& picture) {
    const std::span pixels = picture.bytes();
    const std::int64_t rowBytes = picture.shape()[1] * 3;
    for (auto row = pixels.begin(); row != pixels.end(); row += rowBytes) {
        for (auto left = row, right = row + rowBytes - 3; left < right; left += 3, right -= 3) {
            std::swap_ranges(left, left + 3, right);
        }
    }
}

}  // namespace

bool isMirrored(std::uint64_t seed, std::uint32_t epoch, std::uint64_t index) {
    return drawFor(seed, epoch, index) % 2 == 1;
}

std::optional<Transform> flipTransform(const LoaderSettings& settings) {
    if (!settings.flip) return std::nullopt;
    return pictureTransform("Flip",
                            [seed = settings.seed](LoadingField& picture, const auto& sample, const auto& context) {
                                if (isMirrored(seed, context.epoch, sample.index)) mirrorInPlace(picture);
                                return Result<void>();
                            });
}

}  // namespace loaderscope::inline engine
