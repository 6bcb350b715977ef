#pragma once

#include <cstddef>
#include <cstdint>

namespace loaderscope {

struct PictureSize {
    std::size_t height = 0;
    std::size_t width = 0;
    bool operator==(const PictureSize&) const = default;
};

/// Pillow's antialiased bilinear filter between packed 8-bit RGB pictures, neither of them empty. The result is
/// Pillow's own, except on tall pictures, whose columns Pillow may filter first: then it is within one level.
void resampleRgb(const std::uint8_t* source, PictureSize from, std::uint8_t* target, PictureSize to);

}  // namespace loaderscope
