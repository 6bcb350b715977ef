#include "core/workbench/dataset/picture_marks.h"

#include <algorithm>

namespace loaderscope::inline workbench {

std::optional<BoxFormat> boxFormatNamed(std::string_view name) {
    const auto* const found = std::ranges::find(boxFormatNames, name);
    return found == boxFormatNames.end() ? std::nullopt
                                         : std::optional(static_cast<BoxFormat>(found - boxFormatNames.begin()));
}

bool PictureMarks::areFractions() const {
    return std::ranges::all_of(boxes, [](const Box& box) { return std::ranges::max(box.numbers) <= 1.001; });
}

void PictureMarks::guessFormat() {
    const bool areCorners = std::ranges::all_of(
        boxes, [](const Box& box) { return box.numbers[2] > box.numbers[0] && box.numbers[3] > box.numbers[1]; });
    format = areCorners ? BoxFormat::Xyxy : areFractions() ? BoxFormat::Cxcywh : BoxFormat::Xywh;
    isFormatGuessed = true;
}

std::array<double, 4> PictureMarks::cornersOf(const Box& box, BoxFormat readAs) const {
    const auto [first, second, third, fourth] = box.numbers;
    std::array<double, 4> corners = box.numbers;
    if (readAs == BoxFormat::Xywh) corners = {first, second, first + third, second + fourth};
    if (readAs == BoxFormat::Cxcywh)
        corners = {first - third / 2, second - fourth / 2, first + third / 2, second + fourth / 2};
    if (readAs == BoxFormat::Yxyx) corners = {second, first, fourth, third};
    if (areFractions()) return corners;
    return {corners[0] / width, corners[1] / height, corners[2] / width, corners[3] / height};
}

}  // namespace loaderscope::inline workbench
