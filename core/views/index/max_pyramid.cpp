#include "core/views/index/max_pyramid.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace loaderscope::inline views {

void MaxPyramid::append(std::int64_t value) {
    levels_.front().push_back(value);
    set(size() - 1, value);
}

void MaxPyramid::set(std::size_t index, std::int64_t value) {
    levels_.front()[index] = value;
    for (std::size_t level = 0; levels_[level].size() > 1; ++level) {
        if (level + 1 == levels_.size()) levels_.emplace_back();
        const std::vector<std::int64_t>& below = levels_[level];
        std::vector<std::int64_t>& above = levels_[level + 1];
        index /= fanOut;
        const std::int64_t* run = below.data() + index * fanOut;
        const std::int64_t largest = *std::max_element(run, run + std::min(fanOut, below.size() - index * fanOut));
        if (index == above.size())
            above.push_back(largest);
        else if (std::exchange(above[index], largest) == largest)
            return;
    }
}

std::int64_t MaxPyramid::maxIn(std::size_t first, std::size_t end) const {
    if (first >= end) return 0;
    std::int64_t largest = std::numeric_limits<std::int64_t>::min();
    for (std::size_t level = 0; first < end; ++level, first /= fanOut, end /= fanOut) {
        for (; first < end && first % fanOut != 0; ++first) largest = std::max(largest, levels_[level][first]);
        for (; first < end && end % fanOut != 0; --end) largest = std::max(largest, levels_[level][end - 1]);
    }
    return largest;
}

std::size_t MaxPyramid::findAtLeast(std::size_t first, std::int64_t threshold) const {
    std::size_t level = 0;
    std::size_t index = first;
    while (index < levels_[level].size()) {
        if (levels_[level][index] >= threshold) {
            if (level == 0) return index;
            --level;
            index *= fanOut;
        } else if (++index % fanOut == 0 && level + 1 < levels_.size()) {
            ++level;
            index /= fanOut;
        }
    }
    return size();
}

}  // namespace loaderscope::inline views
