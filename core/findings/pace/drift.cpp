#include "core/findings/pace/drift.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace loaderscope::inline findings {

std::optional<Drift> driftOf(std::span<const double> series) {
    constexpr std::size_t parts = 5;
    constexpr std::size_t leastPartLength = 8;
    constexpr double leastStandardErrors = 5;
    const std::size_t partLength = series.size() / parts;
    if (partLength < leastPartLength) return std::nullopt;
    const auto meanOf = [](std::span<const double> values) {
        return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
    };
    std::array<double, parts> means{};
    for (std::size_t part = 0; part < parts; ++part)
        means.at(part) = meanOf(series.subspan(part * partLength, partLength));
    const auto [lowest, highest] = std::ranges::minmax(means);

    // Neighbours differ by the scatter alone, whereas the plain variance would include the drift.
    double squaredSteps = 0;
    for (std::size_t index = 1; index < series.size(); ++index)
        squaredSteps += std::pow(series[index] - series[index - 1], 2);
    const double variance = squaredSteps / (2 * static_cast<double>(series.size() - 1));
    if (highest - lowest <= leastStandardErrors * std::sqrt(variance / static_cast<double>(partLength)))
        return std::nullopt;
    return Drift{meanOf(series), lowest, highest};
}

}  // namespace loaderscope::inline findings
