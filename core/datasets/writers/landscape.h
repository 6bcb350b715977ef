#pragma once

#include "core/datasets/images/image.h"

namespace loaderscope::inline datasets {

inline constexpr int landscapeKinds = 6;

/// Hills under a sun, in RGB. The kind sets the hue, and the seed all else.
Image paintLandscape(int height, int width, int kind, std::uint32_t seed);

}  // namespace loaderscope::inline datasets
