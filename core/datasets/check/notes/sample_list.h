#pragma once

#include "core/trace/events/fields.h"

#include <cstdint>
#include <string>
#include <vector>

namespace loaderscope::inline datasets {

/// Counts samples and keeps their lowest indices, in whatever order they come.
class SampleList {
public:
    static constexpr std::size_t mostListed = 100;

    void add(std::uint64_t sample);
    /// `firstSample` is added to the other's indices.
    void merge(const SampleList& other, std::uint64_t firstSample = 0);

    std::uint64_t count() const { return count_; }
    const std::vector<std::uint64_t>& lowest() const { return lowest_; }
    /// "sample 4", "2 samples (4, 9)", "100 samples (4, 9, 12, 20, 31, …)"
    std::string describe() const;

private:
    void list(std::uint64_t sample);

    std::uint64_t count_ = 0;
    std::vector<std::uint64_t> lowest_;

public:
    LOADERSCOPE_FIELDS(count_, lowest_)
};

}  // namespace loaderscope::inline datasets
