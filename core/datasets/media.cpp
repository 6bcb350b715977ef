#include "core/datasets/media.h"

#include "core/base/file.h"
#include "core/datasets/images/image.h"
#include "core/datasets/input_limits.h"
#include "core/datasets/io/listing.h"
#include "core/datasets/opening/foreign_files.h"
#include "core/datasets/sounds/clip.h"

#include <fmt/format.h>

namespace loaderscope::inline datasets {

std::string_view oneOf(Medium medium) {
    return medium == Medium::Picture ? "an image" : "a sound";
}

std::string_view nameOf(Medium medium) {
    return medium == Medium::Picture ? "image" : "sound";
}

std::optional<Medium> mediumOfName(std::string_view fileName) {
    if (hasExtension(fileName, {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff", ".gif", ".ppm", ".pgm",
                                ".pbm", ".pnm"}))
        return Medium::Picture;
    if (hasExtension(fileName, {".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff"})) return Medium::Sound;
    return std::nullopt;
}

std::optional<Medium> mediumOfContent(ByteSpan encoded) {
    if (detectImage(encoded)) return Medium::Picture;
    if (detectSound(encoded)) return Medium::Sound;
    return std::nullopt;
}

std::optional<Medium> mediumOf(const Field& field) {
    return field.dtype == DType::Bytes && field.shape.empty() ? mediumOfContent(field.data) : std::nullopt;
}

std::string columnOfField(std::string_view name) {
    std::string column(name);
    for (std::size_t dot = 0; (dot = column.find('.', dot)) != column.npos; ++dot) {
        const std::size_t end = std::min(column.find_first_not_of("0123456789", dot + 1), column.size());
        if (end > dot + 1 && (end == column.size() || column[end] == '.')) column.replace(dot + 1, end - dot - 1, "#");
    }
    return column;
}

Result<void> requireMedium(ByteSpan encoded, Medium medium) {
    if (mediumOfContent(encoded) == medium) return {};
    if (auto placeholder = explainPlaceholder(encoded)) return fail(std::move(*placeholder));
    return fail(medium == Medium::Picture ? readImageHeader(encoded).error() : readClipHeader(encoded).error());
}

Result<Bytes> readMediaFile(const std::filesystem::path& path, Medium medium) {
    LS_ASSIGN(Bytes encoded, readWholeFile(path, limits::sampleBytes));
    if (Result<void> isMedium = requireMedium(encoded, medium); !isMedium) {
        isMedium.error().file = path;
        return fail(std::move(isMedium.error()));
    }
    return encoded;
}

Result<void> verifyMedia(ByteSpan encoded) {
    if (detectImage(encoded)) LS_TRY(decodeImage(encoded));
    if (detectSound(encoded)) LS_TRY(verifyClip(encoded));
    return {};
}

std::optional<std::string> describeMedia(ByteSpan encoded) {
    if (const auto picture = readImageHeader(encoded)) {
        return fmt::format("{} {}", nameOf(picture->codec),
                           formatExtent({picture->height, picture->width, picture->channels}));
    }
    const Result<ClipHeader> clip = readClipHeader(encoded);
    return clip ? std::optional(clip->describe()) : std::nullopt;
}

}  // namespace loaderscope::inline datasets
