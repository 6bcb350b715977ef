#pragma once

#include "core/datasets/sample.h"

namespace loaderscope::inline workbench {

inline constexpr std::int64_t framesOnCard = 4;

/// Up to `mostFrames` of a clip's frames, evenly spaced and side by side, by row, column and channel. Absent unless the
/// field is shaped like a clip: TCHW, CTHW or THWC.
std::optional<Field> frameStripOf(const Field& field, std::int64_t mostFrames);

}  // namespace loaderscope::inline workbench
