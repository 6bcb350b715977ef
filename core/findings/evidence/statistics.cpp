#include "core/findings/evidence/statistics.h"

#include <algorithm>
#include <bit>

namespace loaderscope::inline findings {

void GrowthSeries::add(std::uint64_t level, double step) {
    constexpr std::size_t maxMinima = 128;
    if (readings_ == maxMinima * span_) {
        for (std::size_t at = 0; at < maxMinima / 2; ++at) minima_[at] = std::min(minima_[2 * at], minima_[2 * at + 1]);
        minima_.resize(maxMinima / 2);
        span_ *= 2;
    }
    if (readings_++ % span_ == 0) minima_.emplace_back(level, step);
    minima_.back() = std::min(minima_.back(), {level, step});
}

std::optional<GrowthSeries::Growth> GrowthSeries::growth(std::uint64_t leastReadings, std::uint64_t skipped) const {
    if (readings_ < skipped + std::max(leastReadings, windows)) return std::nullopt;
    const std::size_t whole = readings_ / span_;
    const std::size_t width = (whole - skipped / span_) / windows;
    std::array<std::uint64_t, windows> low{};
    std::array<double, windows> steps{};
    for (std::size_t window = 0; window < windows; ++window) {
        const Reading* first = minima_.data() + whole - (windows - window) * width;
        std::tie(low[window], steps[window]) = *std::min_element(first, first + width);
        if (window > 0 && low[window] <= low[window - 1]) return std::nullopt;
    }
    if (2 * (low[windows - 1] - low[windows - 2]) < low[1] - low[0]) return std::nullopt;
    const std::uint64_t rise = low.back() - low.front();
    std::array<std::uint64_t, windows - 1> rises{};
    for (std::size_t window = 1; window < windows; ++window) rises[window - 1] = low[window] - low[window - 1];
    std::ranges::sort(rises);
    return Growth{rise, shareOf(static_cast<double>(rise), steps.back() - steps.front()), rises[rises.size() / 2]};
}

void RunningQuantiles::add(std::uint64_t value) {
    // Like a floating-point number: an exponent, then the leading bits.
    const auto shift = static_cast<unsigned>(std::bit_width(value >> (fractionBits + 1)));
    ++buckets_[(shift << fractionBits) + (value >> shift)];
    ++count_;
}

std::uint64_t RunningQuantiles::median() const {
    std::uint64_t bucket = 0;
    for (std::uint64_t seen = buckets_[0]; 2 * seen < count_;) seen += buckets_[++bucket];
    const std::uint64_t shift = std::max<std::uint64_t>(bucket >> fractionBits, 1) - 1;
    const std::uint64_t lowest = (bucket - (shift << fractionBits)) << shift;
    return lowest + (std::uint64_t{1} << shift) / 2;
}

}  // namespace loaderscope::inline findings
