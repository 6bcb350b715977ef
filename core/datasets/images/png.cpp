#include "core/datasets/images/codec.h"
#include "core/datasets/input_limits.h"

#include <memory>
#include <spng.h>

namespace loaderscope::inline datasets {
namespace {

using PngContext = std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)>;

Result<void> pngResult(int code) {
    switch (code) {
    case SPNG_OK: return {};
    case SPNG_IO_EOF: return fail(damagedPicture(ImageCodec::Png, "it is cut short"));
    case SPNG_ECHUNK_LIMITS: return fail(unsupportedPicture(ImageCodec::Png, "it declares too much metadata"));
    default: return fail(damagedPicture(ImageCodec::Png, spng_strerror(code)));
    }
}

Result<PngContext> startPng(ByteSpan encoded) {
    PngContext context(spng_ctx_new(0), spng_ctx_free);
    if (!context) throw std::bad_alloc();
    LS_TRY(pngResult(spng_set_crc_action(context.get(), SPNG_CRC_ERROR, SPNG_CRC_ERROR)));
    LS_TRY(pngResult(spng_set_chunk_limits(context.get(), limits::pngMetadataBytes, limits::pngMetadataBytes)));
    LS_TRY(pngResult(spng_set_png_buffer(context.get(), encoded.data(), encoded.size())));
    return context;
}

bool isDeepGreyPng(const spng_ihdr& header) {
    return header.color_type == SPNG_COLOR_TYPE_GRAYSCALE && header.bit_depth == 16;
}

Result<ImageHeader> readPngHeader(ByteSpan encoded) {
    LS_ASSIGN(const PngContext context, startPng(encoded));
    spng_ihdr header{};
    LS_TRY(pngResult(spng_get_ihdr(context.get(), &header)));
    spng_trns transparency{};
    const int transparencyCode = spng_get_trns(context.get(), &transparency);
    if (transparencyCode != SPNG_ECHUNKAVAIL) LS_TRY(pngResult(transparencyCode));

    constexpr int colourBit = 2;
    constexpr int alphaBit = 4;
    constexpr std::uint64_t bestDeflateRatio = 1032;
    const bool hasAlpha = (header.color_type & alphaBit) != 0 || transparencyCode == SPNG_OK;
    return plausibleHeader(
        {ImageCodec::Png, static_cast<int>(header.height), static_cast<int>(header.width),
         ((header.color_type & colourBit) != 0 ? 3 : 1) + (hasAlpha ? 1 : 0), false, isDeepGreyPng(header)},
        std::uint64_t{header.height} * header.width / 8 / bestDeflateRatio * header.bit_depth, encoded);
}

Result<void> decodePng(ByteSpan encoded, const PixelTarget& target) {
    LS_ASSIGN(const PngContext context, startPng(encoded));
    const auto decodeAs = [&](spng_format format, std::span<std::byte> pixels) {
        const int flags = format == SPNG_FMT_RGBA8 ? SPNG_DECODE_TRNS : 0;
        return pngResult(spng_decode_image(context.get(), pixels.data(), pixels.size(), format, flags));
    };
    spng_ihdr header{};
    LS_TRY(pngResult(spng_get_ihdr(context.get(), &header)));
    if (target.channels == 3 && isDeepGreyPng(header)) {
        std::vector<std::uint16_t> levels(target.pixels.size() / 3);
        LS_TRY(decodeAs(SPNG_FMT_PNG, std::as_writable_bytes(std::span(levels))));
        for (std::size_t at = 0; at < levels.size(); ++at)
            std::fill_n(&target.pixels[3 * at], 3, byteOfDeepGrey(levels[at], {}, target));
    } else if (target.channels >= 3) {
        LS_TRY(decodeAs(target.channels == 3 ? SPNG_FMT_RGB8 : SPNG_FMT_RGBA8, target.pixels));
    } else {
        // libspng's grey outputs take only some bit depths.
        Bytes rgba(target.pixels.size() / target.channels * 4);
        LS_TRY(decodeAs(SPNG_FMT_RGBA8, rgba));
        std::byte* out = target.pixels.data();
        for (std::size_t at = 0; at < rgba.size(); at += 4) {
            *out++ = rgba[at];
            if (target.channels == 2) *out++ = rgba[at + 3];
        }
    }
    // The last checksums, and the end marker, come after the pixels.
    LS_TRY(pngResult(spng_decode_chunks(context.get())));
    // libspng stops before the end marker's checksum, which is always the same.
    const bool hasEnd = asText(encoded).rfind("IEND\xAE\x42\x60\x82") != std::string_view::npos;
    return pngResult(hasEnd ? SPNG_OK : SPNG_IO_EOF);
}

}  // namespace

Result<std::optional<Bytes>> decodePngPaletteIndices(ByteSpan encoded) {
    LS_ASSIGN(const PngContext context, startPng(encoded));
    spng_ihdr header{};
    LS_TRY(pngResult(spng_get_ihdr(context.get(), &header)));
    if (header.color_type != SPNG_COLOR_TYPE_INDEXED) return std::nullopt;
    const std::size_t bits = header.bit_depth;
    const std::size_t rowBytes = (header.width * bits + 7) / 8;
    Bytes packed(rowBytes * header.height);
    LS_TRY(pngResult(spng_decode_image(context.get(), packed.data(), packed.size(), SPNG_FMT_PNG, 0)));
    if (bits == 8) return packed;
    Bytes indices;
    for (std::size_t row = 0; row < packed.size(); row += rowBytes) {
        for (std::size_t bit = 0; bit < header.width * bits; bit += bits)
            indices.push_back(packed[row + bit / 8] << bit % 8 >> (8 - bits));
    }
    return indices;
}

constinit const Codec pngCodec{
    .id = ImageCodec::Png,
    .name = "PNG",
    .ending = "png",
    .hasSignature = [](ByteSpan encoded) { return asText(encoded).starts_with("\x89PNG\r\n\x1A\n"); },
    .readHeader = readPngHeader,
    .decode = decodePng,
};

}  // namespace loaderscope::inline datasets
