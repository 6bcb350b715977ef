#include "core/engine/loader/transforms/transform.h"

#include <array>

namespace loaderscope::inline engine {
namespace {

using LevelTable = std::array<std::array<float, 256>, 3>;

/// The same float32 operations as ToTensor and Normalize, so that the results are the same bits.
constexpr LevelTable normalisedLevels = [] {
    LevelTable table{};
    for (std::size_t channel = 0; channel < 3; ++channel) {
        for (std::size_t level = 0; level < 256; ++level) {
            const float scaled = static_cast<float>(level) / 255;
            table[channel][level] = (scaled - imageNetMean[channel]) / imageNetDeviation[channel];
        }
    }
    return table;
}();

Result<void> normaliseToPlanes(LoadingField& picture, const LoadingSample& /*sample*/, const LoadContext& context) {
    const Shape shape{3, picture.shape()[0], picture.shape()[1]};
    LS_ASSIGN(LoadingField normalised, picture.successor(context, DType::Float32, shape, "CHW"));
    const std::size_t pixels = picture.bytes().size() / 3;
    const auto* source = reinterpret_cast<const std::uint8_t*>(picture.bytes().data());
    auto* planes = reinterpret_cast<float*>(normalised.bytes().data());
    for (std::size_t channel = 0; channel < 3; ++channel) {
        const float* levels = normalisedLevels[channel].data();
        float* plane = planes + channel * pixels;
#pragma GCC unroll 8
        for (std::size_t pixel = 0; pixel < pixels; ++pixel) plane[pixel] = levels[source[pixel * 3 + channel]];
    }
    picture = std::move(normalised);
    return {};
}

}  // namespace

std::optional<Transform> normaliseTransform(const LoaderSettings& settings) {
    if (!settings.normalize) return std::nullopt;
    return pictureTransform("Normalise", normaliseToPlanes);
}

}  // namespace loaderscope::inline engine
