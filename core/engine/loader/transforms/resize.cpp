#include "core/engine/loader/transforms/geometry.h"
#include "core/engine/loader/transforms/resample.h"
#include "core/engine/loader/transforms/transform.h"

#include <fmt/format.h>

namespace loaderscope::inline engine {
namespace {

/// With `crop`, it makes only what a crop to that side keeps.
Result<void> resizeShorterSide(LoadingField& picture, std::int64_t side, std::optional<std::int64_t> crop,
                               const LoadContext& context) {
    const LoadingField::Part from = picture.part();
    LS_ASSIGN(const Shape to, resizedShape(from.whole, side));
    if (to == from.whole) return {};
    const auto along = [&](std::size_t axis, std::int64_t firstHeld) {
        const KeptRange kept = crop ? centreOf(to[axis], *crop) : KeptRange{.length = to[axis]};
        return Resampling{from.whole[axis], to[axis], kept.from, kept.length, firstHeld, picture.shape()[axis]};
    };
    const Resampling down = along(0, from.top);
    const Resampling across = along(1, from.left);
    LS_ASSIGN(LoadingField resized, picture.successor(context, DType::UInt8, {down.made, across.made, 3}, "HWC"));
    resampleRgb(reinterpret_cast<const std::uint8_t*>(picture.bytes().data()), down, across,
                reinterpret_cast<std::uint8_t*>(resized.bytes().data()));
    resized.setPart({to, down.firstMade, across.firstMade});
    picture = std::move(resized);
    return {};
}

}  // namespace

Result<Shape> resizedShape(const Shape& picture, std::int64_t side) {
    const std::int64_t shorter = std::min(picture[0], picture[1]);
    Shape to{side * picture[0] / shorter, side * picture[1] / shorter, 3};
    constexpr std::int64_t mostPixels = std::int64_t{LoaderSettings::mostPictureSide} * LoaderSettings::mostPictureSide;
    if (shorter == side || to[0] <= mostPixels / to[1]) return to;
    return fail({.cause = fmt::format("resizing the {} image would make it {}, over the limit of {}",
                                      formatExtent(picture), formatExtent(to), formatCount(mostPixels, "pixel")),
                 .fix = "remove the sample, or resize to a smaller side"});
}

std::optional<Transform> resizeTransform(const LoaderSettings& settings, Pixels pixels) {
    if (!settings.resize) return std::nullopt;
    const auto crop = pixels == Pixels::OnlyThoseKept ? settings.crop : std::nullopt;
    return pictureTransform("Resize",
                            [side = *settings.resize, crop](LoadingField& picture, const auto&, const auto& context) {
                                return resizeShorterSide(picture, side, crop, context);
                            });
}

}  // namespace loaderscope::inline engine
