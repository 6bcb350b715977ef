#include "core/engine/loader/transforms/geometry.h"
#include "core/engine/loader/transforms/transform.h"

namespace loaderscope::inline engine {
namespace {

Result<void> cropCentre(LoadingField& picture, std::int64_t side, const LoadContext& context) {
    const LoadingField::Part part = picture.part();
    const Shape square{side, side, 3};
    const KeptRange rows = centreOf(part.whole[0], side);
    const KeptRange columns = centreOf(part.whole[1], side);
    if (picture.shape() == square && part.top == rows.from && part.left == columns.from) {
        picture.setPart({square});
        return {};
    }
    LS_ASSIGN(LoadingField cropped, picture.successor(context, DType::UInt8, square, "HWC"));
    const std::int64_t width = picture.shape()[1];
    const std::byte* source = picture.bytes().data() + ((rows.from - part.top) * width + columns.from - part.left) * 3;
    const std::span target = cropped.bytes();
    if (std::min(rows.length, columns.length) < side) std::memset(target.data(), 0, target.size());
    for (std::int64_t row = 0; row < rows.length; ++row) {
        std::copy_n(source + row * width * 3, columns.length * 3,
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

KeptRange centreOf(std::int64_t extent, std::int64_t side) {
    const std::int64_t start = cropStart(extent, side);
    return start < 0 ? KeptRange{.to = -start, .length = extent}
                     : KeptRange{.from = start, .length = std::min(extent, side)};
}

std::optional<Transform> cropTransform(const LoaderSettings& settings) {
    if (!settings.crop) return std::nullopt;
    return pictureTransform("Crop", [side = *settings.crop](LoadingField& picture, const auto&, const auto& context) {
        return cropCentre(picture, side, context);
    });
}

}  // namespace loaderscope::inline engine
