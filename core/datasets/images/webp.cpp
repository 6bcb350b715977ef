#include "core/datasets/images/codec.h"

#include <webp/decode.h>

namespace loaderscope::inline datasets {
namespace {

bool hasWebpSignature(ByteSpan encoded) {
    const std::string_view text = asText(encoded);
    return text.size() >= 12 && text.starts_with("RIFF") && text.substr(8, 4) == "WEBP";
}

Result<ImageHeader> readWebpHeader(ByteSpan encoded) {
    if (std::uint64_t{loadUnaligned<std::uint32_t>(&encoded[4])} + 8 > encoded.size())
        return fail(damagedPicture(ImageCodec::WebP, "it is cut short"));
    WebPBitstreamFeatures features{};
    if (WebPGetFeatures(reinterpret_cast<const std::uint8_t*>(encoded.data()), encoded.size(), &features) !=
        VP8_STATUS_OK)
        return fail(damagedPicture(ImageCodec::WebP, "its header does not parse"));
    if (features.has_animation) return fail(unsupportedPicture(ImageCodec::WebP, "it is an animation"));
    return plausibleHeader({ImageCodec::WebP, features.height, features.width, features.has_alpha ? 4 : 3}, 0, encoded);
}

Result<void> decodeWebp(ByteSpan encoded, const PixelTarget& target) {
    const auto decodeInto = target.channels == 4 ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
    if (!decodeInto(reinterpret_cast<const std::uint8_t*>(encoded.data()), encoded.size(),
                    reinterpret_cast<std::uint8_t*>(target.pixels.data()), target.pixels.size(),
                    target.width * target.channels)) {
        return fail(damagedPicture(ImageCodec::WebP, "its pixels do not decode"));
    }
    return {};
}

}  // namespace

constinit const Codec webpCodec{
    .id = ImageCodec::WebP,
    .name = "WebP",
    .ending = "webp",
    .hasSignature = hasWebpSignature,
    .readHeader = readWebpHeader,
    .decode = decodeWebp,
};

}  // namespace loaderscope::inline datasets
