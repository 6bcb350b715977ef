#pragma once

#include <cstddef>
#include <cstdint>

namespace loaderscope {

struct PictureSize {
    std::size_t height = 0;
    std::size_t width = 0;
    bool operator==(const PictureSize&) const = default;
};

/// Pillow's antialiased bilinear filter, bit for bit, between packed 8-bit RGB pictures. Neither may be empty.
void resampleRgb(const std::uint8_t* source, PictureSize from, std::uint8_t* target, PictureSize to);

}  // namespace loaderscope
