#pragma once

#include "core/base/result.h"
#include "core/datasets/sample.h"

namespace loaderscope::inline datasets {

enum class ImageCodec { Jpeg, Png, WebP, Bmp, Tiff, Gif, Pnm };

/// "JPEG"
std::string_view nameOf(ImageCodec codec);
/// "jpg"
std::string_view endingOf(ImageCodec codec);
/// By its name or its ending, in any case.
std::optional<ImageCodec> imageCodecNamed(std::string_view name);
/// By signature.
std::optional<ImageCodec> detectImage(ByteSpan encoded);
/// Whether the field is a single byte string that starts with a picture's signature.
bool isEncodedImage(const Field& field);

struct ImageHeader {
    ImageCodec codec = ImageCodec::Jpeg;
    int height = 0;
    int width = 0;
    int channels = 0;         ///< 1 for grey or 3 for colour, plus 1 with alpha.
    bool isCmyk = false;      ///< It is stored as four inks, and decodes to RGB.
    bool isDeepGrey = false;  ///< It is grey with over 8 bits.
    int unitWidth = 0;        ///< A window of it can start at a multiple of this; 0 if it decodes only as a whole.
};

/// Rgb is Pillow's convert("RGB"): grey is repeated, alpha is dropped, and deep grey is clipped at 255. As stored,
/// deep grey is scaled to 8 bits.
enum class ImageChannels { AsStored, Rgb };

/// Refuses absurd sizes, so callers may allocate what it reports.
Result<ImageHeader> readImageHeader(ByteSpan encoded);
/// Fills `pixels` (8 bits, HWC, no row padding), whose size must match the header and `channels`.
Result<void> decodeImageInto(ByteSpan encoded, ImageChannels channels, std::span<std::byte> pixels);

struct PictureWindow {
    int top = 0;
    int left = 0;
    int height = 0;
    int width = 0;
    bool operator==(const PictureWindow&) const = default;
};

/// A window in which the pixels of `needed` decode just as they do in the whole picture, if the codec has windows.
std::optional<PictureWindow> decodableWindow(const ImageHeader& header, const PictureWindow& needed);
/// Fills `pixels` with that window as RGB, and verifies the rest of the picture too. False if the picture is unusual or
/// damaged; decodeImageInto() then gives the pixels or the reason.
bool decodeWindowInto(ByteSpan encoded, const PictureWindow& window, std::span<std::byte> pixels);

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

/// A mask's values as Pillow gives them: H×W for grey or for a PNG's palette, else H×W×C. Deep grey is clipped at 255.
Result<Field> decodeClasses(const Field& encoded);

/// For a picture of 1 or 3 channels; `quality` runs from 1 to 100.
Result<Bytes> encodeJpeg(const Image& image, int quality);

}  // namespace loaderscope::inline datasets
