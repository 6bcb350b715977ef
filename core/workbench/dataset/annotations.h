#pragma once

#include "core/workbench/dataset/picture.h"

#include <map>

namespace loaderscope::inline workbench {

/// What a program's types, or a dataset, say about a sample's fields.
struct FieldHints {
    std::map<std::string, std::string> roles;  ///< "mask", "boxes" or "keypoints", by the field's name.
    std::optional<BoxFormat> boxFormat;
    std::vector<std::string> classes;
    std::optional<std::uint64_t> sampleRate;
};

/// One plane of whole numbers that lie in flat areas.
bool isClassMask(const Field& field);
/// Whether its type or name says that it is a mask, of classes or of one object in each plane.
bool isCalledMask(const std::string& name, const FieldHints& hints);
/// Likewise for a mask, boxes or keypoints.
bool isCalledAnnotation(const std::string& name, const FieldHints& hints);
/// Opaque. Class 0 is dark, and 255, which losses usually ignore, is light.
std::uint32_t classColour(std::int64_t number);
Picture paletteOf(const Field& mask, int longestSide);

/// Puts the sample's masks, boxes and keypoints on the picture of its field `shown`, whose whole height and width are
/// `extent`.
void annotate(Picture& picture, const Shape& extent, const Field& shown, std::span<const Field> fields,
              const FieldHints& hints);

}  // namespace loaderscope::inline workbench
