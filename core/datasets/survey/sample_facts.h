#pragma once

#include "core/datasets/dataset.h"
#include "core/datasets/images/image.h"

namespace loaderscope::inline datasets {

/// Where the rows, columns and channels of a picture, or of an array's first plane, lie.
struct Plane {
    std::int64_t height = 0;
    std::int64_t width = 0;
    std::int64_t channels = 1;
    bool channelsFirst = false;

    /// In elements.
    std::int64_t indexOf(std::int64_t y, std::int64_t x, std::int64_t channel) const {
        return channelsFirst ? (channel * height + y) * width + x : (y * width + x) * channels + channel;
    }
};

/// For a shape of two or more axes. Of its last three, an outer one of 1, 3 or 4 is taken for channels: the last one
/// first, unless `channelsFirst` is known.
Plane planeOf(const Shape& shape, bool channelsFirst = false);

/// A sample as stored, with what the headers of its pictures say.
struct SampleFacts {
    static SampleFacts read(const Dataset& dataset, std::uint64_t index);

    std::optional<std::size_t> positionOf(std::string_view fieldName) const;
    /// A picture's height, width and channels, or else the field's own shape.
    Shape shapeOf(std::size_t position) const;

    Sample sample;  ///< It has no fields if it cannot be read.
    std::optional<Error> error;
    std::vector<std::optional<ImageHeader>> pictures;  ///< One for each field.
};

/// How many numbers or strings it holds.
std::uint64_t valueCount(const Field& field);

}  // namespace loaderscope::inline datasets
