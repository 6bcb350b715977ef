#pragma once

#include <optional>
#include <span>

namespace loaderscope::inline findings {

/// How far the level of a series has moved.
struct Drift {
    double mean = 0;
    double lowest = 0;  ///< These two are the means of a fifth of it.
    double highest = 0;
};

/// Absent if the series is short, or if its scatter from one value to the next could explain the difference.
std::optional<Drift> driftOf(std::span<const double> series);

}  // namespace loaderscope::inline findings
