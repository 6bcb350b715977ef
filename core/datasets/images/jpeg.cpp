#include "core/datasets/images/codec.h"
#include "core/datasets/images/jpeg_scan.h"
#include "core/datasets/input_limits.h"

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fmt/format.h>
#include <jpeglib.h>
#include <utility>
// After jpeglib.h, whose version number decides which messages exist.
#include <jerror.h>

namespace loaderscope::inline datasets {
namespace {

/// Turns libjpeg's errors, and its warnings about damage, into Results.
class JpegGuard : public jpeg_error_mgr {
public:
    JpegGuard() : jpeg_error_mgr() {
        jpeg_std_error(this);
        error_exit = leave;
        emit_message = [](j_common_ptr codec, int level) {
            if (level < 0 && !of(codec).isHarmless()) leave(codec);
        };
    }

    /// libjpeg leaves `calls` by longjmp, so they must hold nothing that has a destructor.
    template <class Calls> Result<void> run(const Calls& calls) {
        if (setjmp(exit_) != 0) return fail(error());
        calls();
        return {};
    }

    /// From here on, bytes left over before a marker mean that decoding went astray, and are not a writer's padding.
    void enterPixels() { inPixels_ = true; }

    static void limitScans(j_common_ptr codec) {
        if (reinterpret_cast<j_decompress_ptr>(codec)->input_scan_number <= limits::jpegScans) return;
        of(codec).tooManyScans_ = true;
        leave(codec);
    }

private:
    static JpegGuard& of(j_common_ptr codec) { return *static_cast<JpegGuard*>(codec->err); }

    [[noreturn]] static void leave(j_common_ptr codec) {
        JpegGuard& guard = of(codec);
        guard.format_message(codec, guard.text_.data());
        std::longjmp(guard.exit_, 1);
    }

    /// Quirks of cameras and editors that leave the pixels whole.
    bool isHarmless() const {
        return msg_code == JWRN_JFIF_MAJOR || msg_code == JWRN_ADOBE_XFORM || msg_code == JWRN_NOT_SEQUENTIAL ||
               (msg_code == JWRN_EXTRANEOUS_DATA && !inPixels_);
    }

    Error error() const {
        constexpr ImageCodec jpeg = ImageCodec::Jpeg;
        if (tooManyScans_) return unsupportedPicture(jpeg, fmt::format("it has over {} scans", limits::jpegScans));
        switch (msg_code) {
        case JWRN_JPEG_EOF: return damagedPicture(jpeg, "it is cut short");
        case JERR_OUT_OF_MEMORY: throw std::bad_alloc();
        case JERR_BAD_PRECISION:
        case JERR_SOF_UNSUPPORTED: return unsupportedPicture(jpeg, text_.data());
        default: return damagedPicture(jpeg, text_.data());
        }
    }

    std::jmp_buf exit_{};
    std::array<char, JMSG_LENGTH_MAX> text_{};
    bool inPixels_ = false;
    bool tooManyScans_ = false;
};

struct JpegReading {
    JpegReading() { codec.err = &guard; }
    JpegReading(const JpegReading&) = delete;
    ~JpegReading() { jpeg_destroy_decompress(&codec); }

    Result<void> start(ByteSpan encoded) {
        return guard.run([&] {
            jpeg_create_decompress(&codec);
            jpeg_mem_src(&codec, reinterpret_cast<const unsigned char*>(encoded.data()), encoded.size());
            jpeg_read_header(&codec, TRUE);
        });
    }

    JpegGuard guard;
    jpeg_progress_mgr progress{.progress_monitor = JpegGuard::limitScans};
    jpeg_decompress_struct codec{};
};

struct JpegWriting {
    JpegWriting() { codec.err = &guard; }
    JpegWriting(const JpegWriting&) = delete;
    ~JpegWriting() {
        jpeg_destroy_compress(&codec);
        std::free(output);
    }

    JpegGuard guard;
    jpeg_compress_struct codec{};
    unsigned char* output = nullptr;
    unsigned long outputBytes = 0;
};

/// Inks are stored inverted, as Adobe's programs write them. The rounding is Pillow's.
void inksToRgb(const JSAMPLE* inks, JSAMPLE* rgb, int width) {
    for (int x = 0; x < width; ++x, inks += 4) {
        for (int channel = 0; channel < 3; ++channel) {
            const int product = (255 - inks[channel]) * inks[3] + 128;
            *rgb++ = static_cast<JSAMPLE>(inks[3] - ((product + (product >> 8)) >> 8));
        }
    }
}

Result<ImageHeader> readJpegHeader(ByteSpan encoded) {
    JpegReading reading;
    LS_TRY(reading.start(encoded));
    const jpeg_decompress_struct& codec = reading.codec;
    // Huffman coding spends at least a bit on each block of the first component.
    const std::uint64_t blocks = std::uint64_t{codec.comp_info->width_in_blocks} * codec.comp_info->height_in_blocks;
    const int unitWidth = DCTSIZE * (codec.num_components == 1 ? 1 : codec.max_h_samp_factor);
    return plausibleHeader({ImageCodec::Jpeg, static_cast<int>(codec.image_height), static_cast<int>(codec.image_width),
                            codec.num_components == 1 ? 1 : 3, codec.num_components == 4, false, unitWidth},
                           codec.arith_code ? 0 : blocks / 8, encoded);
}

/// Leaves the reading ready to give its first row.
Result<void> startPixels(JpegReading& reading, ByteSpan encoded, int channels, int reduction) {
    LS_TRY(reading.start(encoded));
    jpeg_decompress_struct& codec = reading.codec;
    codec.out_color_space = codec.num_components == 4 ? JCS_CMYK : channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    codec.dct_method = JDCT_ISLOW;
    codec.do_fancy_upsampling = TRUE;
    codec.scale_num = 1;
    codec.scale_denom = reduction;
    codec.progress = &reading.progress;
    reading.guard.enterPixels();
    return reading.guard.run([&] { jpeg_start_decompress(&codec); });
}

/// Fills the target with the rows that come next.
Result<void> readRows(JpegReading& reading, const PixelTarget& target) {
    jpeg_decompress_struct& codec = reading.codec;
    const std::size_t width = target.width;
    std::vector<JSAMPLE> inks(codec.num_components == 4 ? width * 4 : 0);
    std::vector<JSAMPROW> rows(target.height);
    for (std::size_t y = 0; y < rows.size(); ++y)
        rows[y] = reinterpret_cast<JSAMPROW>(&target.pixels[y * width * target.channels]);
    return reading.guard.run([&] {
        for (JDIMENSION y = 0; y < rows.size();) {
            if (inks.empty()) {
                y += jpeg_read_scanlines(&codec, &rows[y], target.height - y);
                continue;
            }
            JSAMPROW inkRow = inks.data();
            jpeg_read_scanlines(&codec, &inkRow, 1);
            inksToRgb(inkRow, rows[y++], target.width);
        }
    });
}

/// False unless the picture is a flawless baseline one. The target's corner is at `left` and `top` of the picture.
bool decodeQuickly(ByteSpan encoded, const PixelTarget& target, JDIMENSION left, JDIMENSION top) {
    JpegReading reading;
    jpeg_decompress_struct& codec = reading.codec;
    // Starting on a picture of several scans would decode them all.
    if (JpegReading header; !header.start(encoded) || jpeg_has_multiple_scans(&header.codec)) return false;
    if (!startPixels(reading, encoded, target.channels, target.reduction)) return false;
    const std::unique_ptr<JpegScan> scan = JpegScan::takeOver(codec);
    if (!scan) return false;
    JDIMENSION givenLeft = left;
    JDIMENSION givenWidth = target.width;
    const Result<void> placed = reading.guard.run([&] {
        if (givenWidth < codec.output_width) jpeg_crop_scanline(&codec, &givenLeft, &givenWidth);
        if (top > 0) jpeg_skip_scanlines(&codec, top);
    });
    return placed && givenLeft == left && std::cmp_equal(givenWidth, target.width) && readRows(reading, target) &&
           scan->finish();
}

Result<void> decodeJpeg(ByteSpan encoded, const PixelTarget& target) {
    JpegReading reading;
    LS_TRY(startPixels(reading, encoded, target.channels, target.reduction));
    LS_TRY(readRows(reading, target));
    return reading.guard.run([&] { jpeg_finish_decompress(&reading.codec); });
}

/// JpegScan relies on a private structure of libjpeg-turbo's, and the library that is loaded need not be the one that
/// we were built with. So it must give that name, and both ways of decoding must agree on a picture of noise.
bool suitsLoadedLibjpeg() {
    if (!std::strstr(JpegGuard().jpeg_message_table[JMSG_COPYRIGHT], "libjpeg-turbo")) return false;
    constexpr int side = 32;
    Image noise{side, side, 3, Bytes(std::size_t{side} * side * 3)};
    for (std::size_t at = 0; at < noise.pixels.size(); ++at) noise.pixels[at] = static_cast<std::byte>(at * at / 7);
    const Result<Bytes> encoded = encodeJpeg(noise, 90);
    Bytes ours(noise.pixels.size());
    return encoded && decodeJpeg(*encoded, {side, side, 3, noise.pixels}) &&
           decodeQuickly(*encoded, {side, side, 3, ours}, 0, 0) && ours == noise.pixels;
}

}  // namespace

constinit const Codec jpegCodec{
    .id = ImageCodec::Jpeg,
    .name = "JPEG",
    .ending = "jpg",
    .hasSignature = [](ByteSpan encoded) { return asText(encoded).starts_with("\xFF\xD8\xFF"); },
    .readHeader = readJpegHeader,
    .decode = decodeJpeg,
    .greatestReduction = 8,
};

std::optional<PictureWindow> decodableWindow(const ImageHeader& header, const PictureWindow& needed) {
    if (header.unitWidth == 0) return std::nullopt;
    // Colour is smoothed across pixels, so it is wrong at a cut. A very narrow window would not be smoothed at all.
    constexpr int margin = 8;
    const int left = std::max(needed.left - margin, 0) / header.unitWidth * header.unitWidth;
    const int right = std::min(needed.left + needed.width + margin, header.width);
    return PictureWindow{needed.top, left, needed.height, right - left};
}

bool decodeWindowInto(ByteSpan encoded, const PictureWindow& window, std::span<std::byte> pixels) try {
    static const bool isUsable = suitsLoadedLibjpeg();
    return isUsable && decodeQuickly(encoded, {window.height, window.width, 3, pixels}, window.left, window.top);
} catch (const std::bad_alloc&) {
    return false;
}

Result<Bytes> encodeJpeg(const Image& image, int quality) {
    const std::size_t rowBytes = static_cast<std::size_t>(image.width) * image.channels;
    if ((image.channels != 1 && image.channels != 3) || image.pixels.size() != rowBytes * image.height)
        return fail({.cause = "only a whole image of 1 or 3 channels can be written as a JPEG"});
    JpegWriting writing;
    jpeg_compress_struct& codec = writing.codec;
    LS_TRY(writing.guard.run([&] {
        jpeg_create_compress(&codec);
        codec.image_height = image.height;
        codec.image_width = image.width;
        codec.input_components = image.channels;
        codec.in_color_space = image.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
        jpeg_set_defaults(&codec);
        jpeg_set_quality(&codec, quality, TRUE);
        jpeg_mem_dest(&codec, &writing.output, &writing.outputBytes);
        jpeg_start_compress(&codec, TRUE);
        while (codec.next_scanline < codec.image_height) {
            auto* row =
                reinterpret_cast<JSAMPROW>(const_cast<std::byte*>(&image.pixels[codec.next_scanline * rowBytes]));
            jpeg_write_scanlines(&codec, &row, 1);
        }
        jpeg_finish_compress(&codec);
    }));
    const auto* output = reinterpret_cast<const std::byte*>(writing.output);
    return Bytes(output, output + writing.outputBytes);
}

}  // namespace loaderscope::inline datasets
