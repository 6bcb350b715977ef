#include "core/base/units.h"

#include <array>
#include <cmath>
#include <fmt/format.h>
#include <vector>

namespace loaderscope::inline base {
namespace {

/// One decimal below 100, and none where it would be zero.
std::string withUnit(double value, std::string_view unit) {
    const double tenths = std::round(value * 10);
    const bool whole = tenths >= 1000 || std::fmod(tenths, 10) == 0;
    if (whole) return fmt::format("{} {}", formatCount(static_cast<std::uint64_t>(std::round(value))), unit);
    return fmt::format("{:.1f} {}", tenths / 10, unit);
}

}  // namespace

std::string formatCount(std::uint64_t count) {
    return fmt::format("{}", fmt::group_digits(count));
}

std::string formatCount(std::uint64_t count, std::string_view singular, std::string_view plural) {
    const bool regular = count != 1 && plural.empty();
    return fmt::format("{} {}{}", formatCount(count), count == 1 || regular ? singular : plural, regular ? "s" : "");
}

std::string formatBytes(std::uint64_t bytes) {
    constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    auto value = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; value >= 1023.5; ++unit) value /= 1024;
    return withUnit(value, units.at(unit));
}

std::string formatGrowth(std::int64_t bytes) {
    const auto magnitude = static_cast<std::uint64_t>(bytes);
    return bytes < 0 ? "−" + formatBytes(-magnitude) : "+" + formatBytes(magnitude);
}

std::string formatDuration(std::int64_t nanoseconds) {
    const double magnitude = std::abs(static_cast<double>(nanoseconds));
    const std::string sign = nanoseconds < 0 ? "-" : "";
    if (magnitude < 999.5) return sign + withUnit(magnitude, "ns");
    if (magnitude < 999.5e3) return sign + withUnit(magnitude / 1e3, "µs");
    if (magnitude < 999.5e6) return sign + withUnit(magnitude / 1e6, "ms");
    if (magnitude < 120e9) return sign + withUnit(magnitude / 1e9, "s");
    const auto seconds = std::llround(magnitude / 1e9);
    if (seconds < 3600) return fmt::format("{}{} min {} s", sign, seconds / 60, seconds % 60);
    return fmt::format("{}{} h {} min", sign, seconds / 3600, seconds % 3600 / 60);
}

std::string formatNumbered(std::string_view noun, std::span<const std::uint32_t> numbers) {
    constexpr std::size_t mostRuns = 12;
    std::vector<std::string> runs;
    for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
        while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
        if (runs.size() == mostRuns) {
            runs.push_back(formatCount(numbers.size() - first) + " more");
            break;
        }
        runs.push_back(first == last ? std::to_string(numbers[first])
                                     : fmt::format("{}–{}", numbers[first], numbers[last]));
    }
    std::string text = fmt::format("{}{}", noun, numbers.size() == 1 ? "" : "s");
    for (const std::string& run : runs)
        text += (&run == runs.data() ? " " : &run == &runs.back() ? " and " : ", ") + run;
    return text;
}

std::string formatPercent(double fraction) {
    if (fraction > 0 && fraction < 0.005) return "<1%";
    return fmt::format("{:.0f}%", fraction * 100);
}

}  // namespace loaderscope::inline base
