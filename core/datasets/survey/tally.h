#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace loaderscope::inline datasets {

struct Counts {
    std::uint64_t all = 0;
    std::uint64_t matched = 0;  ///< By the filter.
};

/// The values from `low` up to but not including `high`; or just `low`, if they are equal.
struct Bin {
    double low = 0;
    double high = 0;
    Counts counts;
};

/// Counts a stream of finite numbers in bounded memory: each value by itself while few differ, then in bins whose width
/// is a power of two, so that every count stays exact.
class Tally {
public:
    explicit Tally(std::size_t mostBins) : mostBins_(mostBins) {}

    void add(double value);
    /// For a value that was added before.
    void addMatch(double value) { ++bins_[floorOf(value)].matched; }
    void clearMatches();

    bool empty() const { return bins_.empty(); }
    bool exact() const { return width_ == 0; }
    /// Whether every value is a whole number.
    bool whole() const { return whole_; }
    double lowest() const { return lowest_; }
    double highest() const { return highest_; }
    /// The occupied ones, in order.
    std::vector<Bin> bins() const;
    /// At most about `most` bins of one width, with no gaps. Far outliers get an open-ended bin of their own, so that
    /// they do not squeeze the rest.
    std::vector<Bin> evenBins(std::size_t most) const;

private:
    double floorOf(double value) const;
    double quantile(double fraction) const;

    std::size_t mostBins_;
    std::map<double, Counts> bins_;
    double width_ = 0;
    std::uint64_t count_ = 0;
    double lowest_ = 0;
    double highest_ = 0;
    bool whole_ = true;
};

}  // namespace loaderscope::inline datasets
