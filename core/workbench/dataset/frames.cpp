#include "core/workbench/dataset/frames.h"

#include <algorithm>

namespace loaderscope::inline workbench {

std::optional<Field> frameStripOf(const Field& field, std::int64_t mostFrames) {
    const Shape& shape = field.shape;
    if (!isNumeric(field.dtype) || shape.size() != 4 || field.data.empty()) return std::nullopt;
    // The axes of frames, channels, rows and columns.
    constexpr std::array<std::array<std::size_t, 4>, 3> orders{{{0, 3, 1, 2}, {0, 1, 2, 3}, {1, 0, 2, 3}}};
    const auto* const order = std::ranges::find_if(orders, [&](const auto& axes) {
        return shape[axes[0]] > 1 && (shape[axes[1]] == 1 || shape[axes[1]] == 3) && shape[axes[2]] > 4 &&
               shape[axes[3]] > 4;
    });
    if (order == orders.end()) return std::nullopt;
    const auto [frames, channels, rows, columns] = *order;
    const Shape strides = contiguousStrides(shape);
    const std::int64_t shown = std::min(shape[frames], mostFrames);
    const std::size_t itemBytes = elementBytes(field.dtype);
    Field strip{field.name, field.dtype, {shape[rows], shown * shape[columns], shape[channels]}};
    for (std::int64_t y = 0; y < strip.shape[0]; ++y) {
        for (std::int64_t x = 0; x < strip.shape[1]; ++x) {
            const std::int64_t frame = x / shape[columns] * (shape[frames] - 1) / (shown - 1);
            const std::int64_t pixel =
                frame * strides[frames] + y * strides[rows] + x % shape[columns] * strides[columns];
            for (std::int64_t channel = 0; channel < shape[channels]; ++channel) {
                const ByteSpan item =
                    ByteSpan(field.data).subspan((pixel + channel * strides[channels]) * itemBytes, itemBytes);
                strip.data.insert(strip.data.end(), item.begin(), item.end());
            }
        }
    }
    return strip;
}

}  // namespace loaderscope::inline workbench
