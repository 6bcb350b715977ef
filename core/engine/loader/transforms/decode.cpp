#include "core/datasets/images/image.h"
#include "core/datasets/sounds/clip.h"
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

/// Its values are classes, so it is no picture to the stages that blend or scale pixels.
Result<void> decodeMask(LoadingField& encoded, const LoadContext& context) {
    LS_ASSIGN(const Field classes, decodeClasses(encoded.field()));
    LS_ASSIGN(LoadingField mask, encoded.successor(context, classes.dtype, classes.shape, ""));
    std::ranges::copy(classes.data, mask.bytes().begin());
    encoded = std::move(mask);
    return {};
}

Result<void> decodeToWave(LoadingField& encoded, const LoadContext& context) {
    LS_ASSIGN(const Clip clip, decodeClip(encoded.bytes()));
    LS_ASSIGN(LoadingField wave,
              encoded.successor(context, DType::Float32, {clip.header.channels, clip.header.frames}, ""));
    std::ranges::copy(std::as_bytes(std::span(clip.values)), wave.bytes().begin());
    encoded = std::move(wave);
    return {};
}

}  // namespace

std::optional<Transform> decodeTransform(const LoaderSettings& settings, const DeclaredFields& declared,
                                         Pixels pixels) {
    if (!settings.decode) return std::nullopt;
    const bool crops = settings.crop && pixels == Pixels::OnlyThoseKept;
    return Transform{
        .stage = "Decode",
        .takes = [](const LoadingField& field, const LoadingSample&) { return mediumOf(field.field()).has_value(); },
        .apply =
            [settings, crops, mask = declared.mask](LoadingField& field, const auto&, const auto& context) {
                if (isEncodedSound(field.field())) return decodeToWave(field, context);
                if (!mask.empty() && field.name() == mask) return decodeMask(field, context);
                return decodeToRgb(field, crops ? &settings : nullptr, context);
            }};
}

}  // namespace loaderscope::inline engine
