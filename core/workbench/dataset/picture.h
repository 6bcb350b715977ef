#pragma once

#include "core/datasets/images/image.h"
#include "core/datasets/survey/sample_facts.h"
#include "core/engine/loader/recompute.h"
#include "core/workbench/dataset/picture_marks.h"

namespace loaderscope::inline workbench {

class TensorSlice;

/// Pixels ready to paint: 0xAARRGGBB, not premultiplied.
struct Picture {
    int width = 0;
    int height = 0;
    std::vector<std::uint32_t> pixels;
    PictureMarks marks;

    bool empty() const { return pixels.empty(); }
};

struct ValueRange {
    double lowest = 0;
    double highest = 0;
    double mean = 0;
    std::uint64_t nonFinite = 0;

    /// From 0 at the lowest to 1 at the highest.
    double fractionOf(double value) const {
        return highest > lowest ? (value / 2 - lowest / 2) / (highest / 2 - lowest / 2) : 0;
    }
};
/// Over the finite values of a numeric field.
ValueRange valueRangeOf(const Field& field);

/// A colour-blind-safe ramp from dark violet at 0 to yellow at 1.
std::uint32_t heatColour(double fraction);

/// Both shrink the result to at most `longestSide` pixels.
Picture pictureOf(const Image& image, int longestSide);
/// A decoded picture (with any normalisation undone), an array that is shaped like one, or a heat map of an array's
/// first plane. Empty for text, scalars and vectors.
Picture pictureOf(const StagedField& staged, int longestSide);
/// An array as a picture, or one of its channels in grey. Unless it is uint8, `range` is stretched from black to white.
Picture pictureOf(const Field& field, const Plane& plane, const ValueRange& range, std::optional<int> channel,
                  int longestSide);
/// Turns a value into a level from 0 to 255.
struct ChannelScale {
    double factor = 1;
    double offset = 0;
};
using ChannelScales = std::array<ChannelScale, 4>;
Picture pictureOf(const Field& field, const Plane& plane, const ChannelScales& scales, int longestSide);
/// Values that are not finite are left transparent.
Picture heatMapOf(const Field& field, const ValueRange& range, const TensorSlice& slice, int longestSide);

}  // namespace loaderscope::inline workbench
