#pragma once

#include "core/datasets/images/image.h"

namespace loaderscope::inline datasets {

/// Where a decoder writes. Its channels are the picture's own, or 3.
struct PixelTarget {
    int height = 0;
    int width = 0;
    int channels = 0;
    std::span<std::byte> pixels;
    int reduction = 1;  ///< The sides are the picture's divided by this, rounded up.
};

/// The values that are spread over 8 bits; by default those of 16.
struct LevelRange {
    double black = 0;
    double pastWhite = 65536;

    std::byte byteOf(double value) const;
};
/// See ImageChannels.
std::byte byteOfDeepGrey(double value, const LevelRange& range, const PixelTarget& target);

struct Codec {
    ImageCodec id;
    std::string_view name;
    std::string_view ending;
    bool (*hasSignature)(ByteSpan encoded);
    Result<ImageHeader> (*readHeader)(ByteSpan encoded);
    /// Only for a picture whose header was accepted.
    Result<void> (*decode)(ByteSpan encoded, const PixelTarget& target);
    int greatestReduction = 1;  ///< It can reduce by any power of two up to this.
};

/// A byte for each pixel. Absent if the picture has no palette.
Result<std::optional<Bytes>> decodePngPaletteIndices(ByteSpan encoded);

extern const Codec jpegCodec;
extern const Codec pngCodec;
extern const Codec webpCodec;
extern const Codec bmpCodec;
extern const Codec tiffCodec;
extern const Codec gifCodec;
extern const Codec pnmCodec;

Error damagedPicture(ImageCodec codec, std::string_view detail);
Error unsupportedPicture(ImageCodec codec, std::string_view detail);
/// Refuses sides past the limit, and a picture whose `leastBytes`, at its codec's best, the input does not hold.
Result<ImageHeader> plausibleHeader(const ImageHeader& header, std::uint64_t leastBytes, ByteSpan encoded);

}  // namespace loaderscope::inline datasets
