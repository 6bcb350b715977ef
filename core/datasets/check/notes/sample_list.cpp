#include "core/datasets/check/notes/sample_list.h"

#include "core/base/units.h"

#include <algorithm>
#include <fmt/format.h>

namespace loaderscope::inline datasets {

void SampleList::add(std::uint64_t sample) {
    ++count_;
    list(sample);
}

void SampleList::merge(const SampleList& other, std::uint64_t firstSample) {
    count_ += other.count_;
    for (const std::uint64_t sample : other.lowest_) list(firstSample + sample);
}

std::string SampleList::describe() const {
    if (count_ == 1) return fmt::format("sample {}", lowest_.front());
    const auto shown = std::span(lowest_).first(std::min<std::size_t>(lowest_.size(), 5));
    return fmt::format("{} ({}{})", formatCount(count_, "sample"), fmt::join(shown, ", "),
                       count_ > shown.size() ? ", …" : "");
}

void SampleList::list(std::uint64_t sample) {
    if (lowest_.size() == mostListed) {
        if (sample > lowest_.back()) return;
        lowest_.pop_back();
    }
    lowest_.insert(std::upper_bound(lowest_.begin(), lowest_.end(), sample), sample);
}

}  // namespace loaderscope::inline datasets
