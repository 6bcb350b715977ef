#include "core/loader/transforms/geometry.h"
#include "core/loader/transforms/transform.h"

namespace loaderscope {
namespace {

/// The part of one axis that survives.
struct KeptRange {
    std::int64_t from = 0;
    std::int64_t to = 0;
    std::int64_t length = 0;
};

KeptRange centreOf(std::int64_t extent, std::int64_t side) {
    const std::int64_t start = cropStart(extent, side);
    return start < 0 ? KeptRange{.to = -start, .length = extent}
                     : KeptRange{.from = start, .length = std::min(extent, side)};
}

Result<void> cropCentre(LoadingField& picture, std::int64_t side, const LoadContext& context) {
    const std::int64_t width = picture.shape()[1];
    const KeptRange rows = centreOf(picture.shape()[0], side);
    const KeptRange columns = centreOf(width, side);
    LS_ASSIGN(LoadingField cropped, picture.successor(context, DType::UInt8, {side, side, 3}, "HWC"));
    const std::byte* source = picture.bytes().data();
    const std::span target = cropped.bytes();
    if (std::min(rows.length, columns.length) < side) std::memset(target.data(), 0, target.size());
    for (std::int64_t row = 0; row < rows.length; ++row) {
        std::copy_n(source + ((rows.from + row) * width + columns.from) * 3, columns.length * 3,
                    target.data() + ((rows.to + row) * side + columns.to) * 3);
    }
    picture = std::move(cropped);
    return {};
}

}  // namespace

std::int64_t cropStart(std::int64_t extent, std::int64_t side) {
    // Half a pixel is rounded to even when it cuts, and down when it pads.
    const std::int64_t spare = extent - side;
    return spare / 2 + (spare % 4 == 3 ? 1 : 0);
}

std::optional<Transform> cropTransform(const LoaderSettings& settings) {
    if (!settings.crop) return std::nullopt;
    return pictureTransform("Crop", [side = *settings.crop](LoadingField& picture, auto, const auto& context) {
        return cropCentre(picture, side, context);
    });
}

}  // namespace loaderscope
