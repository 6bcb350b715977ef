#pragma once

#include <cstdint>
#include <vector>

namespace loaderscope::inline datasets {

/// Sample indices in rising order, at little more than one bit for each index up to the highest.
class SampleSet {
public:
    /// `index` must be above all earlier ones.
    void append(std::uint64_t index);

    std::uint64_t size() const { return size_; }
    bool contains(std::uint64_t index) const;
    std::uint64_t countBelow(std::uint64_t index) const;
    /// `position` must be below size().
    std::uint64_t at(std::uint64_t position) const;

private:
    static constexpr std::uint64_t wordsPerGroup = 16;

    std::vector<std::uint64_t> words_;
    std::vector<std::uint64_t> countBeforeGroup_;
    std::uint64_t size_ = 0;
};

}  // namespace loaderscope::inline datasets
