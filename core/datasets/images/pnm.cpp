#include "core/datasets/images/codec.h"

#include <algorithm>
#include <charconv>
#include <cmath>

// PBM, PGM and PPM: "P1" to "P3" spell their values in digits, and "P4" to "P6" store them. netpbm's own library ends
// the program on a damaged file, and stb_image reads only two of the six.
namespace loaderscope::inline datasets {
namespace {

constexpr std::string_view pnmSpaces = " \t\r\n\v\f";

void skipPnmSpaces(std::string_view& text) {
    while (!text.empty() && (text[0] == '#' || pnmSpaces.find(text[0]) != text.npos))
        text.remove_prefix(text[0] == '#' ? std::min(text.find_first_of("\r\n"), text.size()) : 1);
}

std::optional<int> takePnmNumber(std::string_view& text, std::size_t mostDigits = 10) {
    skipPnmSpaces(text);
    int number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + std::min(mostDigits, text.size()), number);
    if (error != std::errc() || number < 0) return std::nullopt;
    text.remove_prefix(end - text.data());
    return number;
}

struct Pnm {
    bool isPlain = false;
    bool isBitmap = false;
    int channels = 1;
    int width = 0;
    int height = 0;
    int white = 1;
    std::string_view values;

    static std::optional<Pnm> of(ByteSpan encoded) {
        std::string_view text = asText(encoded);
        if (text.size() < 3 || text[0] != 'P' || text[1] < '1' || text[1] > '6' || pnmSpaces.find(text[2]) == text.npos)
            return std::nullopt;
        const int kind = text[1] - '1';
        text.remove_prefix(2);
        Pnm pnm{.isPlain = kind < 3, .isBitmap = kind % 3 == 0, .channels = kind % 3 == 2 ? 3 : 1};
        const std::optional<int> width = takePnmNumber(text);
        const std::optional<int> height = takePnmNumber(text);
        const std::optional<int> white = pnm.isBitmap ? 1 : takePnmNumber(text);
        if (!width || !height || !white || text.empty() || pnmSpaces.find(text[0]) == text.npos) return std::nullopt;
        pnm.width = *width;
        pnm.height = *height;
        pnm.white = *white;
        pnm.values = text.substr(1);
        // A caption may start with "P1 10 20" too.
        return !pnm.isPlain || takePnmNumber(text, 1) ? std::optional(pnm) : std::nullopt;
    }

    bool isDeep() const { return white > 255; }

    std::uint64_t leastRowBytes() const {
        const std::uint64_t count = static_cast<std::uint64_t>(width) * channels;
        if (isPlain) return count;
        return isBitmap ? (count + 7) / 8 : count * (isDeep() ? 2 : 1);
    }

    /// For each value in turn.
    std::optional<int> take(std::size_t position) {
        if (isPlain) return takePnmNumber(values, isBitmap ? 1 : 10);
        const auto byteAt = [&](std::size_t at) { return static_cast<unsigned char>(values[at]); };
        if (!isBitmap) return isDeep() ? byteAt(2 * position) << 8 | byteAt(2 * position + 1) : byteAt(position);
        const std::size_t column = position % width;
        return byteAt(position / width * leastRowBytes() + column / 8) >> (7 - column % 8) & 1;
    }
};

Result<ImageHeader> readPnmHeader(ByteSpan encoded) {
    const Pnm pnm = Pnm::of(encoded).value_or(Pnm{});
    if (pnm.white < 1 || pnm.white > UINT16_MAX)
        return fail(damagedPicture(ImageCodec::Pnm, "its greatest value is not from 1 to 65,535"));
    return plausibleHeader({.codec = ImageCodec::Pnm,
                            .height = pnm.height,
                            .width = pnm.width,
                            .channels = pnm.channels,
                            .isDeepGrey = pnm.channels == 1 && pnm.isDeep()},
                           encoded.size() - pnm.values.size() + pnm.leastRowBytes() * pnm.height, encoded);
}

Result<void> decodePnm(ByteSpan encoded, const PixelTarget& target) {
    Pnm pnm = Pnm::of(encoded).value_or(Pnm{});
    const bool isDeepGrey = pnm.channels == 1 && pnm.isDeep();
    const double scale = (isDeepGrey ? UINT16_MAX : UINT8_MAX) / static_cast<double>(pnm.white);
    const std::size_t copies = target.channels / pnm.channels;
    for (std::size_t position = 0; position < target.pixels.size() / copies; ++position) {
        const std::optional<int> value = pnm.take(position);
        if (!value || (pnm.isPlain && *value > pnm.white))
            return fail(damagedPicture(ImageCodec::Pnm, "it is cut short, or a value is out of range"));
        const double level = std::nearbyint((pnm.isBitmap ? 1 - *value : std::min(*value, pnm.white)) * scale);
        std::fill_n(&target.pixels[position * copies], copies,
                    isDeepGrey ? byteOfDeepGrey(level, {}, target) : static_cast<std::byte>(level));
    }
    return {};
}

}  // namespace

constinit const Codec pnmCodec{
    .id = ImageCodec::Pnm,
    .name = "PNM",
    .ending = "pnm",
    .hasSignature = [](ByteSpan encoded) { return Pnm::of(encoded).has_value(); },
    .readHeader = readPnmHeader,
    .decode = decodePnm,
};

}  // namespace loaderscope::inline datasets
