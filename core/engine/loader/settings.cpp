#include "core/engine/loader/settings.h"

#include "core/engine/loader/attribute_text.h"

#include <array>
#include <fmt/format.h>
#include <span>

namespace loaderscope::inline engine {
namespace {

constexpr std::array<std::string_view, 4> collateNames{"auto", "stack", "pad", "list"};
constexpr std::array<std::string_view, 3> contiguityNames{"auto", "contiguous", "noncontiguous"};

template <class Mode> bool parseMode(const std::string& text, std::span<const std::string_view> names, Mode& mode) {
    const auto name = std::find(names.begin(), names.end(), text);
    if (name != names.end()) mode = static_cast<Mode>(name - names.begin());
    return name != names.end();
}

using attribute_text::parse;
using attribute_text::spell;

std::string spell(CollateMode mode) {
    return std::string(collateNames.at(static_cast<std::size_t>(mode)));
}
std::string spell(ContiguityMode mode) {
    return std::string(contiguityNames.at(static_cast<std::size_t>(mode)));
}
template <class T> std::string spell(const std::optional<T>& value) {
    return value ? spell(*value) : "off";
}

bool parse(const std::string& text, CollateMode& mode) {
    return parseMode(text, collateNames, mode);
}
bool parse(const std::string& text, ContiguityMode& mode) {
    return parseMode(text, contiguityNames, mode);
}
template <class T> bool parse(const std::string& text, std::optional<T>& value) {
    return text == "off" || parse(text, value.emplace());
}

void forEachSetting(auto& settings, const auto& visit) {
    visit("batch-size", settings.batchSize);
    visit("workers", settings.workers);
    visit("prefetch", settings.prefetch);
    visit("drop-last", settings.dropLast);
    visit("epochs", settings.epochs);
    visit("pin-memory", settings.pinMemory);
    visit("shuffle", settings.shuffle);
    visit("seed", settings.seed);
    visit("rank", settings.rank);
    visit("world-size", settings.worldSize);
    visit("stream", settings.stream);
    visit("shuffle-buffer", settings.shuffleBuffer);
    visit("decode", settings.decode);
    visit("resize", settings.resize);
    visit("crop", settings.crop);
    visit("flip", settings.flip);
    visit("normalize", settings.normalize);
    visit("cast", settings.cast);
    visit("collate", settings.collate);
    visit("contiguity", settings.contiguity);
    visit("step-ms", settings.stepMs);
    visit("device", settings.device);
    visit("simulated-gpu-bytes", settings.simulatedGpuBytes);
    visit("transform-on", settings.transformOn);
}

Result<void> checkRange(std::string_view what, std::uint64_t value, std::uint64_t least, std::uint64_t most) {
    if (value >= least && value <= most) return {};
    return fail({.cause = fmt::format("{} is {}", what, formatCount(value)),
                 .fix = fmt::format("choose a value from {} to {}", formatCount(least), formatCount(most))});
}

}  // namespace

bool fitsGpuKernel(const LoaderSettings& settings) {
    return settings.crop && settings.normalize && !settings.cast &&
           settings.contiguity != ContiguityMode::Noncontiguous;
}

Result<void> validate(const LoaderSettings& settings) {
    constexpr std::uint64_t any32 = std::numeric_limits<std::uint32_t>::max();
    LS_TRY(checkRange("the batch size", settings.batchSize, 1, LoaderSettings::mostBatchSize));
    LS_TRY(checkRange("the number of workers", settings.workers, 0, LoaderSettings::mostWorkers));
    LS_TRY(checkRange("the prefetch depth", settings.prefetch, 1, LoaderSettings::mostPrefetch));
    LS_TRY(checkRange("the number of epochs", settings.epochs, 1, any32));
    LS_TRY(checkRange("the world size", settings.worldSize, 1, any32));
    LS_TRY(checkRange("the rank", settings.rank, 0, settings.worldSize - 1));
    LS_TRY(checkRange("the size of the shuffle buffer", settings.shuffleBuffer.value_or(1), 1,
                      LoaderSettings::mostShuffleBuffer));
    LS_TRY(checkRange("the size to resize to", settings.resize.value_or(1), 1, LoaderSettings::mostPictureSide));
    LS_TRY(checkRange("the size to crop to", settings.crop.value_or(1), 1, LoaderSettings::mostPictureSide));
    if (settings.transformOn == "gpu" && (settings.device == "cpu" || !fitsGpuKernel(settings))) {
        return fail(
            {.cause = "these settings cannot be served by transforms on the GPU",
             .fix = "use a GPU, crop and normalize, with no cast and a contiguous batch; or transform on the CPU"});
    }
    if (settings.cast && !isReal(*settings.cast)) {
        return fail({.cause = fmt::format("cannot cast to {}", nameOf(*settings.cast)),
                     .fix = "choose bool, an integer type or a floating type"});
    }
    return {};
}

std::vector<Attribute> toAttributes(const LoaderSettings& settings) {
    std::vector<Attribute> attributes;
    forEachSetting(settings, [&](const char* name, const auto& value) { attributes.push_back({name, spell(value)}); });
    return attributes;
}

Result<LoaderSettings> settingsFromAttributes(const std::vector<Attribute>& attributes) {
    LoaderSettings settings;
    const char* unreadable = nullptr;
    forEachSetting(settings, [&](const char* name, auto& value) {
        const std::string* text = attribute_text::find(attributes, name);
        if (text && !parse(*text, value)) unreadable = name;
    });
    if (unreadable) {
        return fail({.cause = fmt::format("the setting \"{}\" has a value that this release does not know", unreadable),
                     .fix = "open the trace with the release that wrote it",
                     .kind = ErrorKind::Unsupported});
    }
    LS_TRY(validate(settings));
    return settings;
}

}  // namespace loaderscope::inline engine
