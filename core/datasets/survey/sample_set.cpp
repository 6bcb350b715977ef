#include "core/datasets/survey/sample_set.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace loaderscope::inline datasets {

void SampleSet::append(std::uint64_t index) {
    words_.resize(index / 64 + 1);
    countBeforeGroup_.resize(index / 64 / wordsPerGroup + 1, size_);
    words_.back() |= std::uint64_t{1} << (index % 64);
    ++size_;
}

bool SampleSet::contains(std::uint64_t index) const {
    return index / 64 < words_.size() && (words_[index / 64] >> (index % 64) & 1U) != 0;
}

std::uint64_t SampleSet::countBelow(std::uint64_t index) const {
    const std::uint64_t last = index / 64;
    if (last >= words_.size()) return size_;
    std::uint64_t count = countBeforeGroup_[last / wordsPerGroup];
    for (std::uint64_t word = last - last % wordsPerGroup; word < last; ++word) count += std::popcount(words_[word]);
    return count + std::popcount(words_[last] & ((std::uint64_t{1} << (index % 64)) - 1));
}

std::uint64_t SampleSet::at(std::uint64_t position) const {
    const auto group = std::ranges::upper_bound(countBeforeGroup_, position) - 1;
    std::uint64_t toSkip = position - *group;
    std::uint64_t word = (group - countBeforeGroup_.begin()) * wordsPerGroup;
    while (std::cmp_greater_equal(toSkip, std::popcount(words_[word]))) toSkip -= std::popcount(words_[word++]);
    std::uint64_t bits = words_[word];
    for (; toSkip > 0; --toSkip) bits &= bits - 1;
    return word * 64 + std::countr_zero(bits);
}

}  // namespace loaderscope::inline datasets
