#include "core/datasets/images/image.h"
#include "core/engine/loader/transforms/geometry.h"
#include "core/engine/loader/transforms/resample.h"
#include "core/engine/loader/transforms/transform.h"

namespace loaderscope::inline engine {
namespace {

/// The pixels of the stored picture that reach the crop. Absent if it cannot be resized, which that stage will say.
std::optional<PictureWindow> windowForCrop(const ImageHeader& header, const LoaderSettings& settings) {
    const Shape stored{header.height, header.width, 3};
    const Result<Shape> resized = settings.resize ? resizedShape(stored, *settings.resize) : stored;
    if (!resized) return std::nullopt;
    const auto along = [&](std::size_t axis) {
        const KeptRange kept = centreOf((*resized)[axis], *settings.crop);
        return inputsOf({stored[axis], (*resized)[axis], kept.from, kept.length});
    };
    const auto [top, bottom] = along(0);
    const auto [left, right] = along(1);
    return decodableWindow(header, {static_cast<int>(top), static_cast<int>(left), static_cast<int>(bottom - top),
                                    static_cast<int>(right - left)});
}

Result<void> decodeToRgb(LoadingField& encoded, const LoaderSettings* cropping, const LoadContext& context) {
    LS_ASSIGN(const ImageHeader header, readImageHeader(encoded.bytes()));
    const Shape whole{header.height, header.width, 3};
    if (const std::optional<PictureWindow> window = cropping ? windowForCrop(header, *cropping) : std::nullopt) {
        const Shape shape{window->height, window->width, 3};
        LS_ASSIGN(LoadingField part, encoded.successor(context, DType::UInt8, shape, "HWC"));
        if (decodeWindowInto(encoded.bytes(), *window, part.bytes())) {
            part.setPart({whole, window->top, window->left});
            encoded = std::move(part);
            return {};
        }
    }
    LS_ASSIGN(LoadingField picture, encoded.successor(context, DType::UInt8, whole, "HWC"));
    LS_TRY(decodeImageInto(encoded.bytes(), ImageChannels::Rgb, picture.bytes()));
    encoded = std::move(picture);
    return {};
}

}  // namespace

std::optional<Transform> decodeTransform(const LoaderSettings& settings, Pixels pixels) {
    if (!settings.decode) return std::nullopt;
    const bool crops = settings.crop && pixels == Pixels::OnlyThoseKept;
    return Transform{
        .stage = "Decode",
        .takes = [](const LoadingField& field, const LoadingSample&) { return isEncodedImage(field.field()); },
        .apply = [settings,
                  crops](LoadingField& field, auto,
                         const auto& context) { return decodeToRgb(field, crops ? &settings : nullptr, context); }};
}

}  // namespace loaderscope::inline engine
