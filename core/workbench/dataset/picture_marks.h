#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace loaderscope::inline workbench {

enum class BoxFormat { Xyxy, Xywh, Cxcywh, Yxyx };
inline constexpr std::array boxFormatNames{"xyxy", "xywh", "cxcywh", "yxyx"};
std::optional<BoxFormat> boxFormatNamed(std::string_view name);

/// The boxes and keypoints that go on a picture.
struct PictureMarks {
    struct Box {
        std::array<double, 4> numbers{};  ///< As the sample has them.
        std::string label;
    };

    /// Corners where all boxes could be those; else a centre and size for fractions, as YOLO has them, or COCO's.
    void guessFormat();
    /// Left, top, right and bottom, from 0 to 1 across the picture.
    std::array<double, 4> cornersOf(const Box& box, BoxFormat readAs) const;
    bool areFractions() const;

    double width = 0;  ///< Of the picture before it was shrunk.
    double height = 0;
    std::vector<Box> boxes;
    std::vector<std::array<double, 2>> points;  ///< From 0 to 1 across the picture.
    BoxFormat format = BoxFormat::Xyxy;
    bool isFormatGuessed = false;
};

}  // namespace loaderscope::inline workbench
