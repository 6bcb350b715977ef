#pragma once

#include "core/base/result.h"
#include "core/base/shape.h"

#include <cstdint>

/// What the CPU's transforms and the GPU's kernel must decide alike.
namespace loaderscope::inline engine {

/// torchvision's Resize(side), which rounds the longer side down. Fails if the result is too large.
Result<Shape> resizedShape(const Shape& picture, std::int64_t side);

/// Where torchvision's CenterCrop starts along an axis. It is negative where it pads.
std::int64_t cropStart(std::int64_t extent, std::int64_t side);

/// The part of one axis that survives the crop, and where it goes.
struct KeptRange {
    std::int64_t from = 0;
    std::int64_t to = 0;
    std::int64_t length = 0;
};
KeptRange centreOf(std::int64_t extent, std::int64_t side);

bool isMirrored(std::uint64_t seed, std::uint32_t epoch, std::uint64_t index);

}  // namespace loaderscope::inline engine
