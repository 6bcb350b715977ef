#include "core/loader/transforms/geometry.h"
#include "core/loader/transforms/resample.h"
#include "core/loader/transforms/transform.h"

#include <fmt/format.h>

namespace loaderscope {
namespace {

Result<void> resizeShorterSide(LoadingField& picture, std::int64_t side, const LoadContext& context) {
    const Shape& from = picture.shape();
    LS_ASSIGN(const Shape to, resizedShape(from, side));
    if (to == from) return {};
    LS_ASSIGN(LoadingField resized, picture.successor(context, DType::UInt8, to, "HWC"));
    const auto sizeOf = [](const Shape& shape) {
        return PictureSize{static_cast<std::size_t>(shape[0]), static_cast<std::size_t>(shape[1])};
    };
    resampleRgb(reinterpret_cast<const std::uint8_t*>(picture.bytes().data()), sizeOf(from),
                reinterpret_cast<std::uint8_t*>(resized.bytes().data()), sizeOf(to));
    picture = std::move(resized);
    return {};
}

}  // namespace

Result<Shape> resizedShape(const Shape& picture, std::int64_t side) {
    const std::int64_t shorter = std::min(picture[0], picture[1]);
    Shape to{side * picture[0] / shorter, side * picture[1] / shorter, 3};
    constexpr std::int64_t mostPixels = std::int64_t{LoaderSettings::mostPictureSide} * LoaderSettings::mostPictureSide;
    if (shorter == side || to[0] <= mostPixels / to[1]) return to;
    return fail({.cause = fmt::format("resizing the {} picture would make it {}, over the limit of {}",
                                      formatExtent(picture), formatExtent(to), formatCount(mostPixels, "pixel")),
                 .fix = "remove the sample, or resize to a smaller side"});
}

std::optional<Transform> resizeTransform(const LoaderSettings& settings) {
    if (!settings.resize) return std::nullopt;
    return pictureTransform("Resize", [side = *settings.resize](LoadingField& picture, auto, const auto& context) {
        return resizeShorterSide(picture, side, context);
    });
}

}  // namespace loaderscope
