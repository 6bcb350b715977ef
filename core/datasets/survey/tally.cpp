#include "core/datasets/survey/tally.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace loaderscope::inline datasets {
namespace {

double roundedDown(double value, double width) {
    const double steps = value / width;
    if (!std::isfinite(steps)) return value;
    // A tiny negative value can underflow to zero steps.
    return (value < 0 ? std::min(std::floor(steps), -1.0) : std::floor(steps)) * width + 0.0;
}

/// The narrowest power of two that covers the span in `count` bins whose edges can all be told apart.
double widthToCover(double low, double high, std::size_t count) {
    const double magnitude = std::max(std::abs(low), std::abs(high));
    const auto bins = static_cast<double>(count);
    return std::exp2(std::ceil(std::log2(std::max({high / bins - low / bins, magnitude * 0x1p-50, 0x1p-1000}))));
}

void addTo(Counts& total, const Counts& more) {
    total.all += more.all;
    total.matched += more.matched;
}

}  // namespace

double Tally::floorOf(double value) const {
    return exact() ? value + 0.0 : roundedDown(value, width_);
}

void Tally::add(double value) {
    lowest_ = count_ == 0 ? value : std::min(lowest_, value);
    highest_ = count_ == 0 ? value : std::max(highest_, value);
    whole_ = whole_ && value == std::floor(value);
    ++count_;
    ++bins_[floorOf(value)].all;
    while (bins_.size() > mostBins_) {
        width_ = exact() ? widthToCover(quantile(0.25), quantile(0.75), mostBins_) : 2 * width_;
        for (const auto& [low, counts] : std::exchange(bins_, {})) addTo(bins_[floorOf(low)], counts);
    }
}

void Tally::clearMatches() {
    for (auto& [low, counts] : bins_) counts.matched = 0;
}

double Tally::quantile(double fraction) const {
    std::uint64_t passed = 0;
    for (const auto& [low, counts] : bins_) {
        passed += counts.all;
        if (static_cast<double>(passed) > fraction * static_cast<double>(count_)) return low;
    }
    return bins_.rbegin()->first;
}

std::vector<Bin> Tally::bins() const {
    std::vector<Bin> occupied;
    occupied.reserve(bins_.size());
    for (const auto& [low, counts] : bins_) occupied.push_back({low, low + width_, counts});
    return occupied;
}

std::vector<Bin> Tally::evenBins(std::size_t most) const {
    if (bins_.size() <= 1) return bins();
    constexpr double infinity = std::numeric_limits<double>::infinity();
    const double bulkLow = quantile(0.02);
    const double bulkHigh = quantile(0.98);
    const double reach = bulkHigh > bulkLow ? bulkHigh - bulkLow : infinity;
    const double low = bins_.lower_bound(bulkLow - reach)->first;
    const double high = std::prev(bins_.upper_bound(bulkHigh + reach))->first;
    const double width = std::max({widthToCover(low, high, most), width_, whole_ ? 1.0 : 0.0});
    const double first = roundedDown(low, width);
    const double end = roundedDown(high, width) + width;

    std::vector<Bin> even;
    if (lowest_ < first) even.push_back({-infinity, first});
    for (double edge = first; edge < end; edge = even.back().high) even.push_back({edge, edge + width});
    if (highest_ >= end) even.push_back({end, infinity});
    auto bin = even.begin();
    for (const auto& [edge, counts] : bins_) {
        while (edge >= bin->high) ++bin;
        addTo(bin->counts, counts);
    }
    return even;
}

}  // namespace loaderscope::inline datasets
