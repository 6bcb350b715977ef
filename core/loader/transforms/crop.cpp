#include "core/loader/transforms/transform.h"

namespace loaderscope {
namespace {

/// The part of one axis that survives.
struct KeptRange {
    std::int64_t from = 0;
    std::int64_t to = 0;
    std::int64_t length = 0;
};

/// torchvision's CenterCrop rounds half a pixel to even when it cuts, and down when it pads.
KeptRange centreOf(std::int64_t extent, std::int64_t side) {
    if (extent < side) return {.to = (side - extent) / 2, .length = extent};
    const std::int64_t spare = extent - side;
    return {.from = spare / 2 + (spare % 4 == 3 ? 1 : 0), .length = side};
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

std::optional<Transform> cropTransform(const LoaderSettings& settings) {
    if (!settings.crop) return std::nullopt;
    return pictureTransform("Crop", [side = *settings.crop](LoadingField& picture, auto, const auto& context) {
        return cropCentre(picture, side, context);
    });
}

}  // namespace loaderscope
