#include "core/datasets/opening/foreign_files.h"

#include "core/datasets/field_summary.h"
#include "core/datasets/formats/format.h"
#include "core/datasets/formats/pickle/pickle.h"
#include "core/datasets/images/image.h"
#include "core/datasets/sounds/clip.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>

namespace loaderscope::inline datasets {
namespace {

using namespace std::string_view_literals;

struct ForeignSignature {
    std::size_t offset;
    std::string_view bytes;
    std::string_view what;
    bool mayBeMedia = false;

    bool isIn(std::string_view head) const { return head.substr(std::min(offset, head.size())).starts_with(bytes); }
};

constexpr std::array foreignSignatures{
    ForeignSignature{0, "PK\x03\x04", "a zip archive of something other than images, sounds or arrays"},
    ForeignSignature{0, "7z\xBC\xAF", "a 7z archive"},
    ForeignSignature{0, "Rar!\x1A", "a RAR archive"},
    ForeignSignature{0, "\3757zXZ", "an xz stream"},
    ForeignSignature{4, "1AY&SY", "a bzip2 stream"},
    ForeignSignature{0, "SQLite format 3", "an SQLite database"},
    ForeignSignature{0, "%PDF-", "a PDF document"},
    ForeignSignature{0, "OggS", "audio or video", true},
    ForeignSignature{8, "AVI ", "a video"},
    ForeignSignature{0, "\x1A\x45\xDF\xA3", "a video", true},
    ForeignSignature{128, "DICM", "a DICOM image", true},
    ForeignSignature{4, "ftyp", "audio, video, or an AVIF or HEIC image", true},
};

/// These pass as pictures or sounds inside a sample, but no message names them.
constexpr std::array rareMediaSignatures{
    ForeignSignature{0, "\xFF\xF1"}, ForeignSignature{0, "\xFF\xF9"},   ForeignSignature{0, "#!AMR"},
    ForeignSignature{0, "wvpk"},     ForeignSignature{0, "NIST_1A"},    ForeignSignature{0, ".snd"},
    ForeignSignature{0, "caff"},     ForeignSignature{4, "jP  "},       ForeignSignature{0, "\xFF\x4F\xFF\x51"},
    ForeignSignature{4, "JXL "},     ForeignSignature{0, "\xFF\x0A"},   ForeignSignature{0, "v/1\x01"},
    ForeignSignature{0, "8BPS"},     ForeignSignature{0, "\0\0\1\0"sv}, ForeignSignature{0, "#?RADIANCE"},
};

bool isWebPage(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n\xEF\xBB\xBF"), text.size()));
    if (!text.starts_with('<')) return false;
    const std::string lower = lowerCase(text);
    // A record whose length is 60 starts with '<' too, and may well hold a web page; but not with a zero byte between.
    const std::string_view start = std::string_view(lower).substr(0, lower.find('\0'));
    return std::ranges::any_of(std::array{"<!doctype html"sv, "<html"sv, "<head"sv, "<body"sv},
                               [&](std::string_view tag) { return start.find(tag) != start.npos; });
}

Result<Bytes> readStartOf(const std::filesystem::path& path, std::size_t mostBytes) {
    LS_ASSIGN(const File file, File::openForReading(path));
    Bytes head(mostBytes);
    LS_ASSIGN(const std::size_t count, file.readUpTo(0, head));
    head.resize(count);
    return head;
}

}  // namespace

Result<Bytes> readHead(const std::filesystem::path& path) {
    return readStartOf(path, 4 * KiB);
}

Result<Bytes> readHeadToDetect(const std::filesystem::path& path) {
    // zstd gives nothing of a block until it has all of it.
    constexpr std::size_t twoZstdBlocksBytes = 260 * KiB;
    LS_ASSIGN(const Bytes head, readHead(path));
    return detectSignedCompression(head) == Compression::Zstd ? readStartOf(path, twoZstdBlocksBytes) : head;
}

bool isAboutDataset(std::string_view fileName) {
    const std::string name = lowerCase(fileName);
    return name.starts_with("readme") || name.starts_with("licen") || name == "state.json" ||
           name == "dataset_info.json" || name == "dataset_dict.json" || name == "thumbs.db" || name == "desktop.ini" ||
           name == "_success" || name == "lock.mdb" || hasExtension(name, {".md", ".idx", ".index"});
}

bool isUndecodedMedia(ByteSpan head) {
    const std::string_view text = asText(head);
    const bool isPortable =
        text.size() > 2 && text[0] == 'P' && "7Ff"sv.find(text[1]) != text.npos && " \r\n"sv.find(text[2]) != text.npos;
    const bool isDrawing = text.find("<svg") != text.npos && !isWebPage(text);
    return isPortable || isDrawing ||
           std::ranges::any_of(foreignSignatures, [&](const auto& one) { return one.mayBeMedia && one.isIn(text); }) ||
           std::ranges::any_of(rareMediaSignatures, [&](const auto& one) { return one.isIn(text); });
}

std::optional<Error> explainPlaceholder(ByteSpan head) {
    const auto placeholder = [](const char* cause, const char* fix) {
        return Error{.cause = cause, .fix = fix, .kind = ErrorKind::Damaged};
    };
    if (head.empty()) return placeholder("the file is empty", "download or write it again");
    if (asText(head).starts_with("version https://git-lfs"))
        return placeholder("it is a Git LFS pointer, not the data itself", "run `git lfs pull` in its repository");
    if (isWebPage(asText(head))) {
        return placeholder("it is a web page (HTML), not the data itself",
                           "download it again from a direct link, signing in first if the site asks for that");
    }
    return std::nullopt;
}

std::optional<Error> explainForeignFile(ByteSpan head) {
    if (auto placeholder = explainPlaceholder(head)) return placeholder;
    const auto unsupported = [](std::string_view what) {
        return Error{.cause = fmt::format("it is {}, which is not supported", what),
                     .fix = openSupportedFormat(),
                     .kind = ErrorKind::Unsupported};
    };
    const std::string_view text = asText(head);
    if (text.starts_with("PK\x03\x04") && text.find("/data.pkl") != text.npos) return unsupported("a PyTorch .pt file");
    // A table's header may spell a signature by chance, as "id,name,WAVELENGTH" does.
    const bool isBinary = !readsAsText(text.substr(0, 256));
    for (const ForeignSignature& signature : foreignSignatures) {
        if (isBinary && signature.isIn(text)) return unsupported(signature.what);
    }
    if (startsWithPickle(head) && text.find("total_size") != text.npos) {
        return Error{.cause = "this is a PyTorch memory snapshot, which holds no samples",
                     .fix = "open it in the window, or use info, report or predict",
                     .kind = ErrorKind::Unsupported};
    }
    if (startsWithPickle(head)) return unsupported("a Python pickle, such as an older PyTorch .pt file");
    if (const auto codec = detectImage(head)) return unsupported(fmt::format("a single {} image", nameOf(*codec)));
    if (const SoundCodec* codec = isBinary ? detectSound(head) : nullptr)
        return unsupported(fmt::format("a single {} sound", codec->name));
    return std::nullopt;
}

std::string openSupportedFormat() {
    std::vector<std::string_view> descriptions;
    for (const Format* format : registeredFormats()) descriptions.push_back(format->description);
    return fmt::format("open one of these: {}", fmt::join(descriptions, "; "));
}

}  // namespace loaderscope::inline datasets
