#include "core/datasets/sounds/clip.h"

#include "core/datasets/input_limits.h"
#include "core/datasets/io/memory_file.h"

#include <fmt/format.h>
#include <functional>
#include <memory>
#include <mutex>
#include <sndfile.h>

namespace loaderscope::inline datasets {
namespace {

constexpr SoundCodec wavCodec{"WAV", "wav"};
constexpr SoundCodec flacCodec{"FLAC", "flac"};
constexpr SoundCodec oggCodec{"Ogg", "ogg"};
constexpr SoundCodec aiffCodec{"AIFF", "aiff"};
constexpr SoundCodec mp3Codec{"MP3", "mp3"};

/// An MP3 with no tag starts with only a few set bits, as raw sound often does. So three frames must follow each other.
bool startsWithMp3Frames(std::string_view text) {
    constexpr int kilobits[2][15]{{0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160},
                                  {0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320}};
    constexpr int rates[]{44100, 48000, 32000};
    for (int frame = 0; frame < 3; ++frame) {
        if (text.size() < 4 || text[0] != '\xFF' || (text[1] & 0xE6) != 0xE2) return false;
        const int version = text[1] >> 3 & 3;
        const int bitrate = text[2] >> 4 & 15;
        const int rate = text[2] >> 2 & 3;
        if (version == 1 || bitrate == 0 || bitrate == 15 || rate == 3) return false;
        const int frameBytes = (version == 0 ? 288'000 : 144'000) * kilobits[version == 3][bitrate] / rates[rate];
        text.remove_prefix(std::min<std::size_t>(frameBytes + (text[2] >> 1 & 1), text.size()));
    }
    return true;
}

/// libsndfile reads what is left of a WAV file without a word. One that was written to a pipe declares no true size.
bool isCutWav(ByteSpan encoded) {
    constexpr std::uint32_t leastPlaceholder = 0x7FFF'0000;
    const auto declared = loadUnaligned<std::uint32_t>(&encoded[4]);
    return asText(encoded).starts_with("RIFF") && declared < leastPlaceholder && declared > encoded.size();
}

class ClipReader {
public:
    explicit ClipReader(ByteSpan encoded) : file_{encoded}, codec_(detectSound(encoded)) {}
    ClipReader(const ClipReader&) = delete;

    Result<ClipHeader> start() {
        if (!codec_) {
            return fail({.cause = "it is not a WAV, FLAC, Ogg, AIFF or MP3 sound",
                         .fix = "convert it to one of those, or leave this sample out",
                         .kind = ErrorKind::Damaged});
        }
        if (isCutWav(file_.bytes)) return damaged("it is cut short");
        static constexpr auto fileOf = [](void* file) -> MemoryFile& { return *static_cast<MemoryFile*>(file); };
        SF_VIRTUAL_IO callbacks{
            .get_filelen = [](void* file) -> sf_count_t { return std::ssize(fileOf(file).bytes); },
            .seek = [](sf_count_t by, int whence, void* file) -> sf_count_t { return fileOf(file).seek(by, whence); },
            .read = [](void* into, sf_count_t count, void* file) -> sf_count_t {
                return fileOf(file).read(into, count);
            },
            .tell = [](void* file) -> sf_count_t { return fileOf(file).position; }};
        // libsndfile keeps the reason for a failure to open in a global.
        static std::mutex opening;
        const std::scoped_lock lock(opening);
        sound_.reset(sf_open_virtual(&callbacks, SFM_READ, &facts_, &file_));
        if (!sound_) return damaged(sf_strerror(nullptr));
        if (facts_.frames == SF_COUNT_MAX && codec_ == &oggCodec) return damaged("it is cut short");
        return header();
    }

    /// Gives `take` the values of a few frames at a time, and returns the header with the count of all frames.
    Result<ClipHeader> decode(const std::function<void(std::span<const float>)>& take) {
        std::vector<float> values(std::size_t{4096} * facts_.channels);
        ClipHeader found = header();
        found.frames = 0;
        for (sf_count_t frames = 0; (frames = sf_readf_float(sound_.get(), values.data(), 4096)) > 0;) {
            if (sf_error(sound_.get()) != SF_ERR_NO_ERROR) break;
            found.frames += frames;
            if (std::cmp_greater(found.frames * facts_.channels, limits::clipValues)) return tooLong();
            take(std::span(values).first(frames * facts_.channels));
        }
        if (sf_error(sound_.get()) != SF_ERR_NO_ERROR) return damaged(sf_strerror(sound_.get()));
        // An MP3's length is an estimate.
        if (found.frames < header().frames && codec_ != &mp3Codec) {
            return damaged(fmt::format("it ends after {} of its {}", formatCount(found.frames),
                                       formatCount(header().frames, "frame")));
        }
        return found;
    }

private:
    ClipHeader header() const {
        return {codec_->name, facts_.frames == SF_COUNT_MAX ? 0 : facts_.frames, facts_.channels, facts_.samplerate};
    }

    tl::unexpected<Error> damaged(std::string_view detail) const {
        if (detail.ends_with('.')) detail.remove_suffix(1);
        return fail({.cause = fmt::format("the {} sound does not decode: {}", codec_->name, detail),
                     .fix = "replace the sound from its source, or leave this sample out",
                     .kind = ErrorKind::Damaged});
    }

    static tl::unexpected<Error> tooLong() {
        return fail({.cause = "the sound has more values than the limit of " + formatCount(limits::clipValues),
                     .fix = "cut it into shorter clips",
                     .kind = ErrorKind::Unsupported});
    }

    MemoryFile file_;
    const SoundCodec* codec_;
    SF_INFO facts_{};
    std::unique_ptr<SNDFILE, decltype(&sf_close)> sound_{nullptr, sf_close};
};

}  // namespace

const SoundCodec* detectSound(ByteSpan encoded) {
    const std::string_view text = asText(encoded);
    if (text.size() < 12) return nullptr;
    const std::string_view form = text.substr(8, 4);
    if ((text.starts_with("RIFF") || text.starts_with("RF64")) && form == "WAVE") return &wavCodec;
    if (text.starts_with("FORM") && (form == "AIFF" || form == "AIFC")) return &aiffCodec;
    if (text.starts_with("fLaC")) return &flacCodec;
    if (text.starts_with("OggS")) {
        // Ogg holds video too.
        const std::string_view page = text.substr(0, 64);
        return page.find("\x01vorbis") != page.npos || page.find("OpusHead") != page.npos ? &oggCodec : nullptr;
    }
    const bool hasTag = text.starts_with("ID3") && text[3] >= 2 && text[3] <= 4 && text[4] == 0;
    return hasTag || startsWithMp3Frames(text) ? &mp3Codec : nullptr;
}

bool isEncodedSound(const Field& field) {
    return field.dtype == DType::Bytes && field.shape.empty() && detectSound(field.data);
}

std::string ClipHeader::describe() const {
    const std::string layout = channels == 1 ? "mono" : channels == 2 ? "stereo" : formatCount(channels, "channel");
    return fmt::format("{} {:.2f} s, {} Hz, {}", codec, static_cast<double>(frames) / rate, formatCount(rate), layout);
}

Result<ClipHeader> readClipHeader(ByteSpan encoded) {
    return ClipReader(encoded).start();
}

Result<void> verifyClip(ByteSpan encoded) {
    ClipReader reader(encoded);
    LS_TRY(reader.start());
    LS_TRY(reader.decode([](std::span<const float>) {}));
    return {};
}

Result<Clip> decodeClip(ByteSpan encoded) try {
    ClipReader reader(encoded);
    LS_TRY(reader.start());
    std::vector<float> mixed;
    LS_ASSIGN(const ClipHeader header, reader.decode([&](std::span<const float> values) {
        mixed.insert(mixed.end(), values.begin(), values.end());
    }));
    if (header.channels == 1) return Clip{header, std::move(mixed)};
    Clip clip{header, std::vector<float>(mixed.size())};
    for (std::size_t at = 0; at < mixed.size(); ++at)
        clip.values[at % header.channels * header.frames + at / header.channels] = mixed[at];
    return clip;
} catch (const std::bad_alloc&) {
    return fail({.cause = "there is not enough memory to decode the sound",
                 .fix = "close other programs, or cut it into shorter clips",
                 .kind = ErrorKind::OutOfMemory});
}

}  // namespace loaderscope::inline datasets
