#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

/// Summaries of a series that take the same memory however long it gets.
namespace loaderscope::inline findings {

/// Tells a level that keeps rising from one that fills up, saws or wanders.
class GrowthSeries {
public:
    static constexpr std::uint64_t windows = 4;
    static constexpr std::uint64_t minReadings = windows * 10;

    struct Growth {
        /// One jump between windows that otherwise only creep is not that much growth, however high it is.
        bool reaches(std::uint64_t minRise) const { return rise >= minRise && middleRise >= minRise / (2 * windows); }

        std::uint64_t rise;  ///< From the first window's minimum to the last one's.
        double perStep;
        std::uint64_t middleRise;  ///< The median of those from one window to the next.
    };

    /// `step` is where in the run it was read, such as a batch's number. It must not fall.
    void add(std::uint64_t level, double step);
    std::uint64_t readings() const { return readings_; }
    /// Present if each window's minimum exceeds the one before, and the last rise is at least half the first.
    /// It looks at the readings after the first `skipped`, of which there must be `leastReadings`.
    std::optional<Growth> growth(std::uint64_t leastReadings = minReadings, std::uint64_t skipped = 0) const;

private:
    using Reading = std::pair<std::uint64_t, double>;  ///< Level and step.

    std::vector<Reading> minima_;  ///< Each of `span_` readings; the last may be of fewer.
    std::uint64_t span_ = 1;
    std::uint64_t readings_ = 0;
};

/// Gives a median to within 7%.
class RunningQuantiles {
public:
    void add(std::uint64_t value);
    std::uint64_t count() const { return count_; }
    /// 0 while empty.
    std::uint64_t median() const;

private:
    static constexpr unsigned fractionBits = 3;
    std::array<std::uint64_t, (64U << fractionBits)> buckets_{};
    std::uint64_t count_ = 0;
};

/// 0 where `whole` is.
template <class Number> double shareOf(Number part, Number whole) {
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace loaderscope::inline findings
