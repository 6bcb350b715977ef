#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace loaderscope::inline base {

inline constexpr std::uint64_t KiB = 1024;
inline constexpr std::uint64_t MiB = 1024 * KiB;
inline constexpr std::uint64_t GiB = 1024 * MiB;

/// "1,720,096"
std::string formatCount(std::uint64_t count);
/// "1 sample", "2,000 samples". The plural defaults to the singular plus "s".
std::string formatCount(std::uint64_t count, std::string_view singular, std::string_view plural = {});
/// "512 B", "4 KiB", "36.8 MiB"
std::string formatBytes(std::uint64_t bytes);
/// "+36.8 MiB", "−4 KiB"
std::string formatGrowth(std::int64_t bytes);
/// "850 ns", "12 µs", "11.8 ms", "1.4 s", "2 min 5 s"
std::string formatDuration(std::int64_t nanoseconds);
/// "rank 3", "ranks 0, 4–7 and 9", of numbers in order. Of many runs, only the first few are spelt out.
std::string formatNumbered(std::string_view noun, std::span<const std::uint32_t> numbers);
/// "37%" for 0.37
std::string formatPercent(double fraction);

}  // namespace loaderscope::inline base
