#include "core/workbench/dataset/picture.h"

#include "core/base/bytes.h"
#include "core/datasets/survey/sample_facts.h"
#include "core/workbench/dataset/annotations.h"
#include "core/workbench/dataset/frames.h"
#include "core/workbench/dataset/tensor_slice.h"

#include <algorithm>
#include <cmath>

namespace loaderscope::inline workbench {
namespace {

inline std::uint32_t packColour(double red, double green, double blue, double alpha = 255) {
    const auto byteOf = [](double level) {
        return static_cast<std::uint32_t>(level > 0 ? std::min(level + 0.5, 255.0) : 0);
    };
    return byteOf(alpha) << 24U | byteOf(red) << 16U | byteOf(green) << 8U | byteOf(blue);
}

using Levels = std::array<double, 4>;

inline std::uint32_t colourOf(const Levels& level, std::int64_t channels) {
    if (channels < 3) return packColour(level[0], level[0], level[0], channels == 2 ? level[1] : 255);
    return packColour(level[0], level[1], level[2], channels == 4 ? level[3] : 255);
}

/// Averages up to 2 × 2 source pixels for each of its own, so the cost follows the result's size.
template <class Read, class Colour> Picture shrink(const Plane& plane, int longestSide, Read read, Colour colour) {
    const double scale = std::max(1.0, static_cast<double>(std::max(plane.height, plane.width)) / longestSide);
    const auto side = [&](std::int64_t extent) {
        return std::max(1, static_cast<int>(std::lround(static_cast<double>(extent) / scale)));
    };
    Picture picture{side(plane.width), side(plane.height)};
    const int taps = scale > 1 ? 2 : 1;
    const auto sourcesOf = [&](std::int64_t own, std::int64_t extent) {
        std::vector<std::int64_t> sources(own * taps);
        for (std::int64_t tap = 0; tap < own * taps; ++tap) sources[tap] = (2 * tap + 1) * extent / (2 * own * taps);
        return sources;
    };
    std::vector<std::int64_t> rows = sourcesOf(picture.height, plane.height);
    std::vector<std::int64_t> columns = sourcesOf(picture.width, plane.width);
    for (std::int64_t& row : rows) row = plane.indexOf(row, 0, 0);
    for (std::int64_t& column : columns) column = plane.indexOf(0, column, 0);
    picture.pixels.reserve(static_cast<std::size_t>(picture.width) * picture.height);
    std::vector<std::array<decltype(read(0)), 4>> means(picture.width);
    for (std::size_t y = 0; y < rows.size(); y += taps) {
        for (std::int64_t channel = 0; channel < plane.channels; ++channel) {
            const std::int64_t upper = rows[y] + plane.indexOf(0, 0, channel);
            const std::int64_t lower = rows[y + taps - 1] + plane.indexOf(0, 0, channel);
            for (std::size_t x = 0; x < means.size(); ++x) {
                const std::int64_t left = columns[x * taps];
                const std::int64_t right = columns[x * taps + taps - 1];
                means[x][channel] =
                    taps == 1
                        ? read(upper + left)
                        : (read(upper + left) + read(upper + right) + read(lower + left) + read(lower + right)) / 4;
            }
        }
        for (const auto& mean : means) picture.pixels.push_back(colour(mean));
    }
    return picture;
}

/// Calls `use` with a function that reads an element by its index. The usual types get loops of their own.
template <class Use> auto withElementReader(const Field& field, Use use) {
    const std::byte* data = field.data.data();
    if (field.dtype == DType::UInt8)
        return use([data](std::int64_t index) -> double { return std::to_integer<int>(data[index]); });
    if (field.dtype == DType::Float32)
        return use([data](std::int64_t index) -> double { return loadUnaligned<float>(data + index * sizeof(float)); });
    return use([data, dtype = field.dtype, step = elementBytes(field.dtype)](std::int64_t index) {
        return elementAsDouble(dtype, data + index * step);
    });
}

template <class Colour> Picture shrinkField(const Field& field, const Plane& plane, int longestSide, Colour colour) {
    return withElementReader(field, [&](auto read) { return shrink(plane, longestSide, read, colour); });
}

}  // namespace

ValueRange valueRangeOf(const Field& field) {
    ValueRange range;
    const auto count = static_cast<std::int64_t>(valueCount(field));
    long double sum = 0;
    withElementReader(field, [&](auto read) {
        for (std::int64_t index = 0; index < count; ++index) {
            const double value = read(index);
            if (!std::isfinite(value)) {
                ++range.nonFinite;
                continue;
            }
            const bool first = std::cmp_equal(index, range.nonFinite);
            range.lowest = first ? value : std::min(range.lowest, value);
            range.highest = first ? value : std::max(range.highest, value);
            sum += value;
        }
    });
    if (const std::uint64_t finite = count - range.nonFinite; finite > 0)
        range.mean = static_cast<double>(sum / finite);
    return range;
}

std::uint32_t heatColour(double fraction) {
    constexpr std::array<std::array<double, 3>, 5> stops{
        {{58, 24, 92}, {56, 84, 144}, {36, 144, 140}, {104, 198, 100}, {248, 228, 56}}};
    const double position = (fraction > 0 ? std::min(fraction, 1.0) : 0) * (stops.size() - 1);
    const std::size_t below = std::min(static_cast<std::size_t>(position), stops.size() - 2);
    const auto mix = [&](std::size_t channel) {
        return std::lerp(stops[below][channel], stops[below + 1][channel], position - static_cast<double>(below));
    };
    return packColour(mix(0), mix(1), mix(2));
}

Picture pictureOf(const Image& image, int longestSide) {
    return shrink(
        {image.height, image.width, image.channels}, longestSide,
        [&](std::int64_t index) { return std::to_integer<int>(image.pixels[static_cast<std::size_t>(index)]); },
        [&](const std::array<int, 4>& level) {
            const int colour = image.channels < 3 ? level[0] * 0x010101 : level[0] << 16 | level[1] << 8 | level[2];
            const int alpha = image.channels % 2 == 0 ? level[image.channels - 1] : 255;
            return static_cast<std::uint32_t>(alpha) << 24U | static_cast<std::uint32_t>(colour);
        });
}

Picture pictureOf(const StagedField& staged, int longestSide) {
    const Field& field = staged.field;
    if (!isNumeric(field.dtype) || field.shape.size() < 2 || field.data.empty()) return {};
    if (std::optional<Field> strip = frameStripOf(field, framesOnCard))
        return pictureOf(StagedField{*std::move(strip)}, longestSide);
    if (staged.layout.empty() && field.dtype != DType::UInt8 && isClassMask(field))
        return paletteOf(field, longestSide);
    const Plane plane = planeOf(field.shape, staged.layout == "CHW");
    if (staged.normalized) {
        ChannelScales scales;
        for (std::size_t channel = 0; channel < 3; ++channel)
            scales[channel] = {imageNetDeviation[channel] * 255.0, imageNetMean[channel] * 255.0};
        return pictureOf(field, plane, scales, longestSide);
    }
    if (!staged.layout.empty() || field.dtype == DType::UInt8)
        return pictureOf(field, plane, ChannelScales{}, longestSide);
    const ValueRange range = valueRangeOf(field);
    return plane.channels == 1 ? heatMapOf(field, range, TensorSlice(field.shape), longestSide)
                               : pictureOf(field, plane, range, std::nullopt, longestSide);
}

Picture pictureOf(const Field& field, const Plane& plane, const ValueRange& range, std::optional<int> channel,
                  int longestSide) {
    return shrinkField(field, plane, longestSide, [&](Levels level) {
        if (field.dtype != DType::UInt8) {
            for (double& value : level) value = range.fractionOf(value) * 255;
        }
        return channel ? colourOf({level.at(*channel)}, 1) : colourOf(level, plane.channels);
    });
}

Picture pictureOf(const Field& field, const Plane& plane, const ChannelScales& scales, int longestSide) {
    return shrinkField(field, plane, longestSide, [&](Levels level) {
        for (std::size_t channel = 0; channel < level.size(); ++channel)
            level[channel] = level[channel] * scales[channel].factor + scales[channel].offset;
        return colourOf(level, plane.channels);
    });
}

Picture heatMapOf(const Field& field, const ValueRange& range, const TensorSlice& slice, int longestSide) {
    const std::int64_t columns = slice.columns();
    const auto read = [&, step = elementBytes(field.dtype)](std::int64_t index) {
        return elementAsDouble(field.dtype, &field.data[slice.offsetOf(index / columns, index % columns) * step]);
    };
    return shrink({slice.rows(), columns}, longestSide, read, [&](const Levels& level) {
        return std::isfinite(level[0]) ? heatColour(range.fractionOf(level[0])) : 0U;
    });
}

}  // namespace loaderscope::inline workbench
