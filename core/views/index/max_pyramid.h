#pragma once

#include <cstdint>
#include <vector>

namespace loaderscope::inline views {

/// A growing series with the maxima of its runs, so that range queries cost the logarithm of the range.
class MaxPyramid {
public:
    void append(std::int64_t value);
    void set(std::size_t index, std::int64_t value);

    std::size_t size() const { return levels_.front().size(); }
    std::int64_t operator[](std::size_t index) const { return levels_.front()[index]; }
    /// Over `first` to `end`, excluding `end`; 0 for an empty range.
    std::int64_t maxIn(std::size_t first, std::size_t end) const;
    /// The first index from `first` on whose value is at least `threshold`, or size().
    std::size_t findAtLeast(std::size_t first, std::int64_t threshold) const;

private:
    static constexpr std::size_t fanOut = 16;

    std::vector<std::vector<std::int64_t>> levels_{1};
};

}  // namespace loaderscope::inline views
