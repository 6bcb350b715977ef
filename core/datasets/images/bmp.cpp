#include "core/datasets/images/codec.h"

#include <algorithm>
#include <array>
#include <climits>
#include <memory>
#include <stb/stb_image.h>

namespace loaderscope::inline datasets {
namespace {

constexpr std::size_t bmpFileHeaderBytes = 14;
constexpr std::uint32_t os2HeaderBytes = 12;
constexpr std::size_t compressionOffset = 30;
constexpr std::uint32_t runsOfBytes = 1;
constexpr std::uint32_t runsOfNibbles = 2;

/// Plenty of text starts with "BM", so the size of the header that follows counts as part of the signature.
bool hasBmpSignature(ByteSpan encoded) {
    constexpr std::array<std::uint32_t, 7> headerSizes{os2HeaderBytes, 40, 52, 56, 64, 108, 124};
    return encoded.size() >= bmpFileHeaderBytes + 4 && asText(encoded).starts_with("BM") &&
           std::ranges::count(headerSizes, loadUnaligned<std::uint32_t>(&encoded[bmpFileHeaderBytes])) != 0;
}

/// BMP has no grey mode: a grey picture has a palette of black and white, or one that counts up from black.
bool isGreyPalette(ByteSpan palette, std::size_t entryBytes) {
    const std::size_t entries = palette.size() / entryBytes;
    for (std::size_t entry = 0; entry < entries; ++entry) {
        const auto grey = static_cast<std::byte>(entries == 2 ? entry * 255 : entry);
        if (std::ranges::count(palette.subspan(entry * entryBytes, 3), grey) != 3) return false;
    }
    return true;
}

/// stb_image reads zeros past the end of its input, so the sizes are checked here.
Result<ImageHeader> readBmpHeader(ByteSpan encoded) {
    const auto word = [&](std::size_t at) { return loadUnaligned<std::uint16_t>(&encoded[at]); };
    const auto dword = [&](std::size_t at) { return loadUnaligned<std::uint32_t>(&encoded[at]); };
    const std::uint32_t headerBytes = dword(bmpFileHeaderBytes);
    const std::size_t paletteOffset = bmpFileHeaderBytes + headerBytes;
    const std::size_t pixelOffset = dword(10);
    if (pixelOffset < paletteOffset || pixelOffset > encoded.size() || encoded.size() > INT_MAX)
        return fail(damagedPicture(ImageCodec::Bmp, "it is cut short, or its header is wrong"));

    const bool isOs2 = headerBytes == os2HeaderBytes;
    const int width = isOs2 ? word(18) : static_cast<int>(dword(18));
    const int signedHeight = isOs2 ? word(20) : static_cast<int>(dword(22));  // Negative when stored top down.
    const int height = std::abs(std::max(signedHeight, -INT_MAX));
    const std::uint64_t bits = word(isOs2 ? 24 : 28);
    const std::uint32_t compression = isOs2 ? 0 : dword(compressionOffset);
    constexpr std::uint32_t bitFields = 3;
    const bool hasRuns = (compression == runsOfBytes && bits == 8) || (compression == runsOfNibbles && bits == 4);
    if (compression != 0 && compression != bitFields && !hasRuns)
        return fail(unsupportedPicture(ImageCodec::Bmp, "it is compressed in a rare way"));
    if (bits != 1 && bits != 4 && bits != 8 && bits != 16 && bits != 24 && bits != 32)
        return fail(damagedPicture(ImageCodec::Bmp, "it declares an impossible colour depth"));

    int channels = 3;
    if (bits <= 8 && isGreyPalette(encoded.subspan(paletteOffset, pixelOffset - paletteOffset), isOs2 ? 3 : 4))
        channels = 1;
    if (compression == bitFields && headerBytes >= 108 && dword(66) != 0) channels = 4;
    const std::uint64_t rowBytes = (static_cast<std::uint32_t>(width) * bits + 31) / 32 * 4;
    return plausibleHeader({ImageCodec::Bmp, height, width, channels}, pixelOffset + (hasRuns ? 0 : rowBytes * height),
                           encoded);
}

/// stb_image reads no runs. This gives the same picture without them, with a byte for each pixel.
Result<Bytes> expandBmpRuns(ByteSpan encoded, std::size_t width, std::size_t height) {
    const std::size_t pixelOffset = loadUnaligned<std::uint32_t>(&encoded[10]);
    const bool hasNibbles = loadUnaligned<std::uint32_t>(&encoded[compressionOffset]) == runsOfNibbles;
    const std::size_t rowBytes = (width + 3) / 4 * 4;
    Bytes plain(encoded.begin(), encoded.begin() + static_cast<std::ptrdiff_t>(pixelOffset));
    plain[28] = std::byte{8};
    plain[compressionOffset] = std::byte{0};
    plain.resize(pixelOffset + rowBytes * height);

    std::size_t at = pixelOffset;
    const auto take = [&]() -> std::size_t {
        return at++ < encoded.size() ? std::to_integer<int>(encoded[at - 1]) : 0;
    };
    std::size_t row = 0;
    std::size_t column = 0;
    const auto put = [&](std::size_t packed, std::size_t position) {
        const std::size_t index = !hasNibbles ? packed : position % 2 == 0 ? packed >> 4 : packed & 15;
        if (column < width) plain[pixelOffset + row * rowBytes + column++] = static_cast<std::byte>(index);
    };
    enum Escape : std::size_t { EndOfRow, EndOfPicture, Skip };
    while (row < height && (row + 1 < height || column < width) && at <= encoded.size()) {
        const std::size_t count = take();
        const std::size_t value = take();
        if (count > 0) {
            for (std::size_t position = 0; position < count; ++position) put(value, position);
        } else if (value == EndOfRow || value == EndOfPicture) {
            row = value == EndOfRow ? row + 1 : height;
            column = 0;
        } else if (value == Skip) {
            column += take();
            row += take();
        } else {
            for (std::size_t position = 0, packed = 0; position < value; ++position)
                put(packed = hasNibbles && position % 2 == 1 ? packed : take(), position);
            at += (at - pixelOffset) % 2;
        }
    }
    if (at > encoded.size()) return fail(damagedPicture(ImageCodec::Bmp, "it is cut short"));
    return plain;
}

Result<void> decodeBmp(ByteSpan encoded, const PixelTarget& target) {
    if (loadUnaligned<std::uint32_t>(&encoded[bmpFileHeaderBytes]) != os2HeaderBytes) {
        const auto compression = loadUnaligned<std::uint32_t>(&encoded[compressionOffset]);
        if (compression == runsOfBytes || compression == runsOfNibbles) {
            LS_ASSIGN(const Bytes plain, expandBmpRuns(encoded, target.width, target.height));
            return decodeBmp(plain, target);
        }
    }
    int width = 0;
    int height = 0;
    const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> pixels(
        stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(encoded.data()), static_cast<int>(encoded.size()),
                              &width, &height, nullptr, target.channels),
        stbi_image_free);
    if (!pixels || width != target.width || height != target.height)
        return fail(unsupportedPicture(ImageCodec::Bmp, "its header is damaged or of a rare kind"));
    std::memcpy(target.pixels.data(), pixels.get(), target.pixels.size());
    return {};
}

}  // namespace

constinit const Codec bmpCodec{
    .id = ImageCodec::Bmp,
    .name = "BMP",
    .ending = "bmp",
    .hasSignature = hasBmpSignature,
    .readHeader = readBmpHeader,
    .decode = decodeBmp,
};

}  // namespace loaderscope::inline datasets
