#include "core/datasets/images/image.h"

#include "core/datasets/images/codec.h"
#include "core/datasets/input_limits.h"
#include "core/datasets/io/listing.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>

namespace loaderscope::inline datasets {
namespace {

/// In the order of ImageCodec.
constexpr std::array codecs{&jpegCodec, &pngCodec, &webpCodec, &bmpCodec, &tiffCodec, &gifCodec, &pnmCodec};

const Codec& codecFor(ImageCodec id) {
    return *codecs.at(static_cast<std::size_t>(id));
}

PixelTarget targetFor(const ImageHeader& header, ImageChannels channels, int reduction) {
    return {.height = (header.height + reduction - 1) / reduction,
            .width = (header.width + reduction - 1) / reduction,
            .channels = channels == ImageChannels::Rgb ? 3 : header.channels,
            .reduction = reduction};
}

std::size_t bytesOf(const PixelTarget& target) {
    return static_cast<std::size_t>(target.height) * target.width * target.channels;
}

Result<void> runDecoder(ByteSpan encoded, ImageCodec codec, PixelTarget target, std::span<std::byte> pixels) {
    target.pixels = pixels;
    return codecFor(codec).decode(encoded, target);
}

/// NaN gives 0.
std::byte clippedToByte(double value) {
    return static_cast<std::byte>(value > 0 ? std::min(value, 255.0) : 0);
}

Error noMemoryForPicture(const ImageHeader& header) {
    return {.cause =
                fmt::format("there is not enough memory for an image of {}×{} pixels", header.width, header.height),
            .fix = "close other programs, or store the image smaller",
            .kind = ErrorKind::OutOfMemory};
}

Result<Image> decodeToImage(ByteSpan encoded, const ImageHeader& header, const PixelTarget& target) try {
    Image image{target.height, target.width, target.channels, Bytes(bytesOf(target))};
    LS_TRY(runDecoder(encoded, header.codec, target, image.pixels));
    return image;
} catch (const std::bad_alloc&) {
    return fail(noMemoryForPicture(header));
}

}  // namespace

std::string_view nameOf(ImageCodec codec) {
    return codecFor(codec).name;
}

std::string_view endingOf(ImageCodec codec) {
    return codecFor(codec).ending;
}

std::optional<ImageCodec> imageCodecNamed(std::string_view name) {
    for (const Codec* codec : codecs)
        if (lowerCase(name) == lowerCase(codec->name) || lowerCase(name) == codec->ending) return codec->id;
    return std::nullopt;
}

std::byte LevelRange::byteOf(double value) const {
    return pastWhite > black ? clippedToByte((value - black) / (pastWhite - black) * 256) : std::byte{0};
}

std::byte byteOfDeepGrey(double value, const LevelRange& range, const PixelTarget& target) {
    return target.channels == 3 ? clippedToByte(value) : range.byteOf(value);
}

std::optional<ImageCodec> detectImage(ByteSpan encoded) {
    for (const Codec* codec : codecs)
        if (codec->hasSignature(encoded)) return codec->id;
    return std::nullopt;
}

bool isEncodedImage(const Field& field) {
    return field.dtype == DType::Bytes && field.shape.empty() && detectImage(field.data);
}

Error damagedPicture(ImageCodec codec, std::string_view detail) {
    return {.cause = fmt::format("the {} image is damaged: {}", nameOf(codec), detail),
            .fix = "replace the image from its source, or leave this sample out",
            .kind = ErrorKind::Damaged};
}

Error unsupportedPicture(ImageCodec codec, std::string_view detail) {
    return {.cause = fmt::format("the {} image cannot be decoded: {}", nameOf(codec), detail),
            .fix = "save it again as an ordinary JPEG or PNG",
            .kind = ErrorKind::Unsupported};
}

Result<ImageHeader> plausibleHeader(const ImageHeader& header, std::uint64_t leastBytes, ByteSpan encoded) {
    const auto declared = [&] { return fmt::format("declares {}×{} pixels", header.width, header.height); };
    if (header.height <= 0 || header.width <= 0) return fail(damagedPicture(header.codec, "it " + declared()));
    if (static_cast<std::uint64_t>(header.height) * header.width > limits::picturePixels) {
        return fail({.cause = fmt::format("the {} image {}, over the limit of {}", nameOf(header.codec), declared(),
                                          formatCount(limits::picturePixels, "pixel")),
                     .fix = "replace the image if it is damaged, or store it smaller",
                     .kind = ErrorKind::Unsupported});
    }
    if (leastBytes > encoded.size()) {
        return fail(damagedPicture(header.codec, fmt::format("it {}, more than its {} can hold", declared(),
                                                             formatCount(encoded.size(), "byte"))));
    }
    return header;
}

Result<ImageHeader> readImageHeader(ByteSpan encoded) {
    if (const auto codec = detectImage(encoded)) return codecFor(*codec).readHeader(encoded);
    return fail({.cause = "it is not a JPEG, PNG, WebP, BMP, TIFF, GIF or PNM image",
                 .fix = "convert it to one of those, or leave this sample out",
                 .kind = ErrorKind::Damaged});
}

Result<void> decodeImageInto(ByteSpan encoded, ImageChannels channels, std::span<std::byte> pixels) {
    LS_ASSIGN(const ImageHeader header, readImageHeader(encoded));
    const PixelTarget target = targetFor(header, channels, 1);
    if (pixels.size() != bytesOf(target)) {
        return fail({.cause = fmt::format("the image needs {} bytes, but was given {}", bytesOf(target), pixels.size()),
                     .fix = "size the buffer from readImageHeader()"});
    }
    try {
        return runDecoder(encoded, header.codec, target, pixels);
    } catch (const std::bad_alloc&) {
        return fail(noMemoryForPicture(header));
    }
}

Result<Image> decodeImage(ByteSpan encoded, ImageChannels channels) {
    LS_ASSIGN(const ImageHeader header, readImageHeader(encoded));
    return decodeToImage(encoded, header, targetFor(header, channels, 1));
}

Result<Field> decodeClasses(const Field& encoded) {
    LS_ASSIGN(const ImageHeader header, readImageHeader(encoded.data));
    Field mask{encoded.name, DType::UInt8, {header.height, header.width}};
    if (header.codec == ImageCodec::Png) {
        LS_ASSIGN(std::optional<Bytes> indices, decodePngPaletteIndices(encoded.data));
        if (indices) {
            mask.data = std::move(*indices);
            return mask;
        }
    }
    LS_ASSIGN(Image image, decodeImage(encoded.data, header.isDeepGrey ? ImageChannels::Rgb : ImageChannels::AsStored));
    if (header.channels > 2) {
        mask.shape.push_back(image.channels);
        mask.data = std::move(image.pixels);
        return mask;
    }
    for (std::size_t at = 0; at < image.pixels.size(); at += image.channels) mask.data.push_back(image.pixels[at]);
    return mask;
}

Result<Image> decodeThumbnail(ByteSpan encoded, int longestSide) {
    LS_ASSIGN(const ImageHeader header, readImageHeader(encoded));
    int reduction = codecFor(header.codec).greatestReduction;
    while (reduction > 1 && std::max(header.height, header.width) / reduction < longestSide) reduction /= 2;
    return decodeToImage(encoded, header, targetFor(header, ImageChannels::AsStored, reduction));
}

}  // namespace loaderscope::inline datasets
