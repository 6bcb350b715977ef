#include "core/datasets/images/codec.h"
#include "core/datasets/input_limits.h"
#include "core/datasets/io/memory_file.h"

#include <array>
#include <climits>
#include <cmath>
#include <fmt/format.h>
#include <tiffio.h>

namespace loaderscope::inline datasets {
namespace {

/// Where a TIFF's orientation puts each of its stored pixels. Pillow applies that of a TIFF, though not a JPEG's.
struct TiffPlacement {
    std::size_t width = 0;
    std::size_t height = 0;
    int orientation = ORIENTATION_TOPLEFT;

    bool swapsSides() const { return orientation >= ORIENTATION_LEFTTOP; }

    std::size_t of(std::size_t row, std::size_t column) const {
        const auto isAnyOf = [&](std::initializer_list<int> some) { return std::ranges::count(some, orientation) > 0; };
        if (isAnyOf({ORIENTATION_BOTRIGHT, ORIENTATION_BOTLEFT, ORIENTATION_RIGHTTOP, ORIENTATION_RIGHTBOT}))
            row = height - 1 - row;
        if (isAnyOf({ORIENTATION_TOPRIGHT, ORIENTATION_BOTRIGHT, ORIENTATION_RIGHTBOT, ORIENTATION_LEFTBOT}))
            column = width - 1 - column;
        return swapsSides() ? column * height + row : row * width + column;
    }
};

/// A TIFF's first picture. libtiff's own conversion to colours takes palettes, inks and few bits, but it multiplies by
/// alpha and refuses floats and many bands. So plain grey and RGB are read as they are stored.
class TiffReader {
public:
    explicit TiffReader(ByteSpan encoded) : file_{encoded} {}
    TiffReader(const TiffReader&) = delete;

    Result<ImageHeader> start() {
        open();
        // libtiff goes on without a tag that it cannot read, even the palette.
        if (file_.wasReadPastEnd) return fail(damagedPicture(ImageCodec::Tiff, "it is cut short"));
        if (!tiff_) return damaged();
        if (!TIFFIsCODECConfigured(tag<std::uint16_t>(TIFFTAG_COMPRESSION)))
            return fail(unsupportedPicture(ImageCodec::Tiff, "libtiff lacks its kind of compression"));
        placement_ = {tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH), tag<std::uint32_t>(TIFFTAG_IMAGELENGTH),
                      tag<std::uint16_t>(TIFFTAG_ORIENTATION)};
        bands_ = tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
        const auto colours = tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
        const bool isGrey = colours == PHOTOMETRIC_MINISBLACK || colours == PHOTOMETRIC_MINISWHITE;
        if (colours == PHOTOMETRIC_MINISBLACK || (colours == PHOTOMETRIC_RGB && bands_ >= 3)) stored_ = storedType();
        channels_ = isGrey ? 1 : 3;
        if (stored_ && bands_ == channels_ + 1U && hasAlpha()) ++channels_;

        const auto side = [](std::size_t pixels) { return static_cast<int>(std::min<std::size_t>(pixels, INT_MAX)); };
        ImageHeader header{.codec = ImageCodec::Tiff,
                           .height = side(placement_.height),
                           .width = side(placement_.width),
                           .channels = channels_,
                           .isCmyk = colours == PHOTOMETRIC_SEPARATED,
                           .isDeepGrey = channels_ == 1 && stored_ && stored_ != DType::UInt8};
        if (placement_.swapsSides()) std::swap(header.height, header.width);
        return header;
    }

    Result<void> decode(const PixelTarget& target) { return stored_ ? decodeStored(target) : decodeColours(target); }

private:
    using Visit = std::function<void(std::size_t pixel, int band, double value)>;

    void open() {
        const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                       TIFFOpenOptionsFree);
        if (!options) throw std::bad_alloc();
        TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), limits::sampleBytes);
        TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keepFirstError, &firstError_);
        TIFFOpenOptionsSetWarningHandlerExtR(
            options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
        static constexpr auto fileOf = [](thandle_t file) -> MemoryFile& { return *static_cast<MemoryFile*>(file); };
        tiff_.reset(TIFFClientOpenExt(
            "it", "rm", &file_,
            [](thandle_t file, void* into, tmsize_t count) -> tmsize_t { return fileOf(file).read(into, count); },
            [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; },
            [](thandle_t file, toff_t by, int whence) -> toff_t {
                return fileOf(file).seek(static_cast<std::int64_t>(by), whence);
            },
            [](thandle_t) { return 0; }, [](thandle_t file) -> toff_t { return fileOf(file).bytes.size(); }, nullptr,
            nullptr, options.get()));
    }

    [[gnu::format(printf, 4, 0)]] static int keepFirstError(TIFF* /*tiff*/, void* kept, const char* /*module*/,
                                                            const char* format, va_list values) {
        auto& text = *static_cast<std::array<char, 200>*>(kept);
        if (text[0] == 0) std::vsnprintf(text.data(), text.size(), format, values);
        return 1;
    }

    tl::unexpected<Error> damaged() const {
        return fail(damagedPicture(ImageCodec::Tiff, firstError_[0] != 0 ? firstError_.data() : "it does not parse"));
    }

    template <class Number> Number tag(std::uint32_t name) const {
        Number value = 0;
        TIFFGetFieldDefaulted(tiff_.get(), name, &value);
        return value;
    }

    bool hasAlpha() const {
        std::uint16_t count = 0;
        const std::uint16_t* kinds = nullptr;
        TIFFGetFieldDefaulted(tiff_.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
        return count == 0 || kinds[0] != EXTRASAMPLE_UNSPECIFIED;
    }

    std::optional<DType> storedType() const {
        const auto kind = tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
        const char* family = kind == SAMPLEFORMAT_IEEEFP ? "float" : kind == SAMPLEFORMAT_INT ? "int" : "uint";
        return dtypeNamed(fmt::format("{}{}", family, tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)));
    }

    /// Visits the bands that are shown. A strip is a tile as wide as the picture.
    Result<void> visitStored(const Visit& visit) {
        TIFF* tiff = tiff_.get();
        const DType dtype = stored_.value_or(DType::UInt8);
        const bool isTiled = TIFFIsTiled(tiff) != 0;
        const bool hasPlanes = tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
        const std::size_t width = isTiled ? tag<std::uint32_t>(TIFFTAG_TILEWIDTH) : placement_.width;
        const std::size_t height = tag<std::uint32_t>(isTiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
        const std::size_t pixelBytes = elementBytes(dtype) * (hasPlanes ? 1 : bands_);
        const tmsize_t tileBytes = isTiled ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
        if (width == 0 || height == 0 || tileBytes <= 0) return damaged();
        if (std::cmp_greater(tileBytes, limits::sampleBytes))
            return fail(unsupportedPicture(ImageCodec::Tiff, "one strip or tile is larger than a sample may be"));
        const auto tile = std::make_unique_for_overwrite<std::byte[]>(tileBytes);

        const auto visitTile = [&](std::uint32_t top, std::uint32_t left, std::uint16_t plane) {
            const tmsize_t held =
                isTiled ? TIFFReadTile(tiff, tile.get(), left, top, 0, plane)
                        : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), tile.get(), tileBytes);
            const std::size_t rows = std::min(height, placement_.height - top);
            if (std::cmp_less(held, rows * width * pixelBytes)) return false;
            for (std::size_t row = 0; row < rows; ++row) {
                for (std::size_t column = 0; column < std::min(width, placement_.width - left); ++column) {
                    const std::byte* values = &tile[(row * width + column) * pixelBytes];
                    const std::size_t pixel = placement_.of(top + row, left + column);
                    for (int band = 0; band < (hasPlanes ? 1 : channels_); ++band)
                        visit(pixel, plane + band, elementAsDouble(dtype, values + band * elementBytes(dtype)));
                }
            }
            return true;
        };
        for (int plane = 0; plane < (hasPlanes ? channels_ : 1); ++plane) {
            for (std::size_t top = 0; top < placement_.height; top += height) {
                for (std::size_t left = 0; left < placement_.width; left += width)
                    if (!visitTile(top, left, plane)) return damaged();
            }
        }
        return {};
    }

    Result<void> decodeStored(const PixelTarget& target) {
        LevelRange range;
        if (stored_ != DType::UInt8 && stored_ != DType::UInt16) {
            range = {HUGE_VAL, -HUGE_VAL};
            LS_TRY(visitStored([&](std::size_t, int, double value) {
                if (std::isfinite(value)) range = {std::min(range.black, value), std::max(range.pastWhite, value)};
            }));
        }
        const int copies = channels_ < 3 && target.channels == 3 ? 3 : 1;
        return visitStored([&](std::size_t pixel, int band, double value) {
            if (band * copies >= target.channels) return;
            const std::byte level = stored_ == DType::UInt8 ? static_cast<std::byte>(value)
                                    : channels_ == 1        ? byteOfDeepGrey(value, range, target)
                                                            : range.byteOf(value);
            std::fill_n(&target.pixels[pixel * target.channels + band], copies, level);
        });
    }

    Result<void> decodeColours(const PixelTarget& target) {
        if (std::array<char, 1024> why{}; !TIFFRGBAImageOK(tiff_.get(), why.data()))
            return fail(unsupportedPicture(ImageCodec::Tiff, why.data()));
        const auto colours = std::make_unique_for_overwrite<std::uint32_t[]>(placement_.width * placement_.height);
        // Asked for the file's own orientation, libtiff leaves the pixels in their stored order.
        if (!TIFFReadRGBAImageOriented(tiff_.get(), placement_.width, placement_.height, colours.get(),
                                       placement_.orientation, 1))
            return damaged();
        for (std::size_t at = 0; at < placement_.width * placement_.height; ++at) {
            const std::size_t pixel = placement_.of(at / placement_.width, at % placement_.width);
            std::memcpy(&target.pixels[pixel * target.channels], &colours[at], target.channels);
        }
        return {};
    }

    MemoryFile file_;
    std::array<char, 200> firstError_{};
    std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
    TiffPlacement placement_;
    std::size_t bands_ = 0;
    int channels_ = 0;
    std::optional<DType> stored_;  ///< Absent where libtiff makes the colours.
};

bool hasTiffSignature(ByteSpan encoded) {
    using namespace std::string_view_literals;
    return std::ranges::count(std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}, asText(encoded).substr(0, 4)) > 0;
}

Result<ImageHeader> readTiffHeader(ByteSpan encoded) {
    LS_ASSIGN(const ImageHeader header, TiffReader(encoded).start());
    return plausibleHeader(header, 0, encoded);
}

Result<void> decodeTiff(ByteSpan encoded, const PixelTarget& target) {
    TiffReader reader(encoded);
    LS_TRY(reader.start());
    return reader.decode(target);
}

}  // namespace

constinit const Codec tiffCodec{
    .id = ImageCodec::Tiff,
    .name = "TIFF",
    .ending = "tiff",
    .hasSignature = hasTiffSignature,
    .readHeader = readTiffHeader,
    .decode = decodeTiff,
};

}  // namespace loaderscope::inline datasets
