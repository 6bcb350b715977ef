#include "core/datasets/images/codec.h"

#include <algorithm>
#include <array>
#include <gif_lib.h>

namespace loaderscope::inline datasets {
namespace {

/// A GIF's first frame, on its canvas.
class GifReader {
public:
    explicit GifReader(ByteSpan encoded) : rest_(encoded) {}
    GifReader(const GifReader&) = delete;
    ~GifReader() {
        int ignored = 0;
        if (gif_) DGifCloseFile(gif_, &ignored);
    }

    /// Reads as far as the frame's pixels.
    Result<ImageHeader> start() {
        int code = 0;
        gif_ = DGifOpen(this, readBytes, &code);
        if (!gif_) return damaged(code);
        for (GifRecordType record = UNDEFINED_RECORD_TYPE; record != IMAGE_DESC_RECORD_TYPE;) {
            if (DGifGetRecordType(gif_, &record) != GIF_OK) return damaged(gif_->Error);
            if (record == TERMINATE_RECORD_TYPE) return damaged(D_GIF_ERR_NO_IMAG_DSCR);
            if (record == EXTENSION_RECORD_TYPE && !readExtension()) return damaged(gif_->Error);
        }
        if (DGifGetImageDesc(gif_) != GIF_OK) return damaged(gif_->Error);
        const GifImageDesc& frame = gif_->Image;
        const int colours = isGrey() ? 1 : 3;
        return ImageHeader{ImageCodec::Gif, std::max(gif_->SHeight, frame.Top + frame.Height),
                           std::max(gif_->SWidth, frame.Left + frame.Width), colours + (transparent_ >= 0 ? 1 : 0)};
    }

    Result<void> decode(const PixelTarget& target) {
        const GifImageDesc& frame = gif_->Image;
        std::vector<GifPixelType> indices(static_cast<std::size_t>(target.height) * target.width,
                                          static_cast<GifPixelType>(std::max(transparent_, 0)));
        struct Pass {
            int firstRow, step;
        };
        const std::vector<Pass> passes =
            frame.Interlace ? std::vector<Pass>{{0, 8}, {4, 8}, {2, 4}, {1, 2}} : std::vector<Pass>{{0, 1}};
        for (const auto [firstRow, step] : passes) {
            for (int row = firstRow; row < frame.Height && frame.Width > 0; row += step) {
                GifPixelType* line = &indices[static_cast<std::size_t>(frame.Top + row) * target.width + frame.Left];
                if (DGifGetLine(gif_, line, frame.Width) != GIF_OK) return damaged(gif_->Error);
            }
        }
        std::byte* out = target.pixels.data();
        for (const GifPixelType index : indices) {
            const GifColorType colour = colourOf(index);
            const std::array<GifByteType, 3> levels{colour.Red, colour.Green, colour.Blue};
            for (int channel = 0; channel < (target.channels < 3 ? 1 : 3); ++channel)
                *out++ = std::byte{levels[channel]};
            if (target.channels % 2 == 0) *out++ = index == transparent_ ? std::byte{0} : std::byte{255};
        }
        return {};
    }

private:
    static int readBytes(GifFileType* gif, GifByteType* into, int count) {
        ByteSpan& rest = static_cast<GifReader*>(gif->UserData)->rest_;
        const std::size_t given = std::min<std::size_t>(count, rest.size());
        std::ranges::copy(rest.first(given), reinterpret_cast<std::byte*>(into));
        rest = rest.subspan(given);
        return static_cast<int>(given);
    }

    static tl::unexpected<Error> damaged(int code) {
        const char* text = code == D_GIF_ERR_READ_FAILED ? "it is cut short" : GifErrorString(code);
        return fail(damagedPicture(ImageCodec::Gif, text ? text : "it does not parse"));
    }

    bool readExtension() {
        int code = 0;
        GifByteType* block = nullptr;
        if (DGifGetExtension(gif_, &code, &block) != GIF_OK) return false;
        GraphicsControlBlock control{};
        if (code == GRAPHICS_EXT_FUNC_CODE && block && DGifExtensionToGCB(block[0], block + 1, &control) == GIF_OK)
            transparent_ = control.TransparentColor;
        while (block) {
            if (DGifGetExtensionNext(gif_, &block) != GIF_OK) return false;
        }
        return true;
    }

    const ColorMapObject* palette() const { return gif_->Image.ColorMap ? gif_->Image.ColorMap : gif_->SColorMap; }

    GifColorType colourOf(GifPixelType index) const {
        if (!palette()) return {index, index, index};
        return index < palette()->ColorCount ? palette()->Colors[index] : GifColorType{};
    }

    /// GIF has no grey mode: a grey picture has a palette that counts up from black.
    bool isGrey() const {
        for (int index = 0; palette() && index < palette()->ColorCount; ++index) {
            const GifColorType colour = palette()->Colors[index];
            if (colour.Red != index || colour.Green != index || colour.Blue != index) return false;
        }
        return true;
    }

    ByteSpan rest_;
    GifFileType* gif_ = nullptr;
    int transparent_ = NO_TRANSPARENT_COLOR;
};

Result<ImageHeader> readGifHeader(ByteSpan encoded) {
    LS_ASSIGN(const ImageHeader header, GifReader(encoded).start());
    return plausibleHeader(header, 0, encoded);
}

Result<void> decodeGif(ByteSpan encoded, const PixelTarget& target) {
    GifReader reader(encoded);
    LS_TRY(reader.start());
    return reader.decode(target);
}

}  // namespace

constinit const Codec gifCodec{
    .id = ImageCodec::Gif,
    .name = "GIF",
    .ending = "gif",
    .hasSignature =
        [](ByteSpan encoded) { return asText(encoded).starts_with("GIF87a") || asText(encoded).starts_with("GIF89a"); },
    .readHeader = readGifHeader,
    .decode = decodeGif,
};

}  // namespace loaderscope::inline datasets
