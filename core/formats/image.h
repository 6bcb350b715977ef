#pragma once

#include "core/base/result.h"
#include "core/formats/sample.h"

namespace loaderscope {

enum class ImageCodec { Jpeg, Png, WebP, Bmp };

/// "JPEG"
std::string_view nameOf(ImageCodec codec);
/// By signature.
std::optional<ImageCodec> detectImage(ByteSpan encoded);
/// Whether the field is a single byte string that starts with a picture's signature.
bool isEncodedImage(const Field& field);

struct ImageHeader {
    ImageCodec codec = ImageCodec::Jpeg;
    int height = 0;
    int width = 0;
    int channels = 0;     ///< 1 for grey or 3 for colour, plus 1 with alpha.
    bool isCmyk = false;  ///< It is stored as four inks, and decodes to RGB.
};

/// Rgb is Pillow's convert("RGB"): grey is repeated and alpha is dropped.
enum class ImageChannels { AsStored, Rgb };

/// Refuses absurd sizes, so callers may allocate what it reports.
Result<ImageHeader> readImageHeader(ByteSpan encoded);
/// Fills `pixels` (8 bits, HWC, no row padding), whose size must match the header and `channels`.
Result<void> decodeImageInto(ByteSpan encoded, ImageChannels channels, std::span<std::byte> pixels);

struct Image {
    int height = 0;
    int width = 0;
    int channels = 0;
    Bytes pixels;
};
Result<Image> decodeImage(ByteSpan encoded, ImageChannels channels = ImageChannels::AsStored);
/// Decodes at a reduced size where that is cheaper, but with no less than `longestSide` pixels along the longer side of
/// a picture that has them. Channels are as stored.
Result<Image> decodeThumbnail(ByteSpan encoded, int longestSide);

/// For a picture of 1 or 3 channels; `quality` runs from 1 to 100.
Result<Bytes> encodeJpeg(const Image& image, int quality);

}  // namespace loaderscope
