#include "core/formats/image.h"
#include "core/loader/transforms/transform.h"

namespace loaderscope {
namespace {

Result<void> decodeToRgb(LoadingField& encoded, std::uint64_t, const LoadContext& context) {
    LS_ASSIGN(const ImageHeader header, readImageHeader(encoded.bytes()));
    LS_ASSIGN(LoadingField picture, encoded.successor(context, DType::UInt8, {header.height, header.width, 3}, "HWC"));
    LS_TRY(decodeImageInto(encoded.bytes(), ImageChannels::Rgb, picture.bytes()));
    encoded = std::move(picture);
    return {};
}

}  // namespace

std::optional<Transform> decodeTransform(const LoaderSettings& settings) {
    if (!settings.decode) return std::nullopt;
    return Transform{
        .stage = "Decode",
        .takes = [](const LoadingField& field, const LoadingSample&) { return isEncodedImage(field.field()); },
        .apply = decodeToRgb};
}

}  // namespace loaderscope
