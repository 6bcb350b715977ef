#include "core/workbench/dataset/sound.h"

#include "core/base/units.h"
#include "core/datasets/sounds/clip.h"
#include "core/workbench/dataset/tensor_slice.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <fmt/format.h>
#include <numbers>

namespace loaderscope::inline workbench {
namespace {

constexpr std::int64_t shortestClip = 1000;
constexpr std::int64_t longestClip = 1 << 25;
constexpr int windowFrames = 256;

bool isSmooth(const std::vector<float>& wave) {
    double power = 0;
    double withNext = 0;
    double sum = 0;
    for (std::size_t at = 1; at < wave.size(); ++at) {
        power += double{wave[at]} * wave[at];
        withNext += double{wave[at]} * wave[at - 1];
        sum += wave[at];
    }
    const bool swingsAboutZero = sum * sum < 0.1 * power * static_cast<double>(wave.size());
    return swingsAboutZero && withNext > 0.5 * power;
}

bool namesSpectrogram(std::string_view name) {
    constexpr std::string_view lastWords[] = {"mel", "mels", "logmel", "spec", "specs", "spectrogram", "fbank"};
    return name.ends_with("input_features") ||
           std::ranges::count(lastWords, name.substr(name.find_last_of("._") + 1)) > 0;
}

}  // namespace

std::optional<Sound> Sound::of(const Field& field, std::optional<std::uint64_t> rate) {
    if ((!isFloating(field.dtype) && field.dtype != DType::Int16) || field.data.empty()) return std::nullopt;
    Shape shape = field.shape;
    std::erase(shape, 1);
    if (shape.size() == 2 && std::ranges::min(shape) > 8 && (rate || namesSpectrogram(field.name)))
        return Sound{.bands = Field{field.name, field.dtype, shape, field.data}};
    if (shape.empty() || shape.size() > 2 || (shape.size() == 2 && std::ranges::min(shape) > 2)) return std::nullopt;
    const std::int64_t frames = std::ranges::max(shape);
    if (frames < shortestClip || frames > longestClip) return std::nullopt;
    const std::size_t stepBytes = elementBytes(field.dtype) * (shape.back() == frames ? 1 : shape.back());
    Sound sound{.wave = std::vector<float>(frames), .rate = rate};
    for (std::size_t at = 0; at < sound.wave.size(); ++at) {
        const double value = elementAsDouble(field.dtype, &field.data[at * stepBytes]);
        sound.wave[at] = std::abs(value) < 1e30 ? static_cast<float>(value) : 0;
    }
    if (!rate && !isSmooth(sound.wave)) return std::nullopt;
    const auto last = std::find_if(sound.wave.rbegin(), sound.wave.rend(), [](float value) { return value != 0; });
    if (const auto zeros = last - sound.wave.rbegin(); zeros >= 16) sound.paddingFrames = zeros;
    return sound;
}

Result<Sound> Sound::decode(ByteSpan encoded) {
    LS_ASSIGN(Clip clip, decodeClip(encoded));
    clip.values.resize(clip.header.frames);
    for (float& value : clip.values) value = std::abs(value) < 1e30F ? value : 0;
    return Sound{.wave = std::move(clip.values), .rate = clip.header.rate};
}

double Sound::paddingShare() const {
    return wave.empty() ? 0 : static_cast<double>(paddingFrames) / static_cast<double>(wave.size());
}

Picture Sound::waveform(int width, int height) const {
    constexpr std::uint32_t ink = 0xff3f9fd8;
    constexpr std::uint32_t hatching = 0xb0e5a83b;
    if (wave.empty()) return {};
    const auto [lowest, highest] = std::ranges::minmax(wave);
    const float peak = std::max({-lowest, highest, 1e-20F});
    const auto rowOf = [&](float value) {
        return static_cast<int>((1 - value / peak) / 2 * static_cast<float>(height - 1));
    };
    Picture picture{width, height, std::vector<std::uint32_t>(static_cast<std::size_t>(width) * height)};
    for (int x = 0; x < width; ++x) {
        const std::size_t first = x * wave.size() / width;
        const std::size_t end = std::min((x + 1) * wave.size() / width + 1, wave.size());
        const auto [low, high] = std::ranges::minmax(std::span(wave).subspan(first, end - first));
        const bool isPadding = first >= wave.size() - paddingFrames;
        for (int y = 0; y < height; ++y) {
            if (isPadding ? (x + y) % 8 == 0 : y >= rowOf(high) && y <= rowOf(low))
                picture.pixels[static_cast<std::size_t>(y) * width + x] = isPadding ? hatching : ink;
        }
    }
    return picture;
}

Picture Sound::thumbnail(int side) const {
    return bands ? spectrogram(side) : waveform(side, side * 2 / 3);
}

Picture Sound::spectrogram(int width) const {
    constexpr int bins = windowFrames / 2;
    constexpr double shownDecibels = 80;
    if (!bands && wave.size() < windowFrames) return {};
    Field levels;
    if (!bands) {
        std::array<std::complex<float>, windowFrames> turns;
        for (int at = 0; at < windowFrames; ++at)
            turns[at] = std::polar(1.0F, 2 * std::numbers::pi_v<float> * static_cast<float>(at) / windowFrames);
        std::vector<float> decibels(static_cast<std::size_t>(bins) * width);
        for (int x = 0; x < width; ++x) {
            const float* frames = &wave[x * (wave.size() - windowFrames) / width];
            std::array<float, windowFrames> windowed{};
            for (int at = 0; at < windowFrames; ++at) windowed[at] = frames[at] * (1 - turns[at].real());
            for (int bin = 0; bin < bins; ++bin) {
                std::complex<float> sum;
                for (int at = 0; at < windowFrames; ++at) sum += windowed[at] * turns[at * bin % windowFrames];
                decibels[static_cast<std::size_t>(bin) * width + x] = 20 * std::log10(std::abs(sum) + 1e-20F);
            }
        }
        levels = numberField("", {bins, width}, decibels);
    }
    const Field& shown = bands ? *bands : levels;
    ValueRange range = valueRangeOf(shown);
    if (!bands) range.lowest = std::max(range.lowest, range.highest - shownDecibels);
    Picture picture = heatMapOf(shown, range, TensorSlice(shown.shape), std::max(width, bins));
    const auto rowAt = [&](int y) { return picture.pixels.begin() + std::ptrdiff_t{y} * picture.width; };
    for (int y = 0; y < picture.height / 2; ++y)
        std::swap_ranges(rowAt(y), rowAt(y + 1), rowAt(picture.height - 1 - y));
    return picture;
}

std::string Sound::summary() const {
    if (bands)
        return formatCount(bands->shape[0], "band") + ", the first at the bottom, by " +
               formatCount(bands->shape[1], "frame");
    const auto lengthOf = [&](std::size_t frames) {
        return rate ? fmt::format("{:.2f} s", static_cast<double>(frames) / static_cast<double>(*rate))
                    : formatCount(frames, "value");
    };
    return (rate ? formatCount(*rate) + " Hz, " : "rate unknown, ") + lengthOf(wave.size()) +
           (paddingFrames > 0 ? ", with " + lengthOf(paddingFrames) + " of padding" : "");
}

}  // namespace loaderscope::inline workbench
