#pragma once

#include "core/datasets/survey/measure.h"
#include "core/datasets/survey/tally.h"

namespace loaderscope::inline datasets {

struct Bar {
    std::string label;   ///< "256 to 287 px", "3 (cat)"
    std::string filter;  ///< It matches exactly the samples that the bar counts.
    Bin bin;
    std::optional<std::string> text;  ///< What it counts, if that is a text rather than the bin's numbers.

    bool holds(const Value& value) const;
};

struct Histogram {
    Measure measure;
    std::string title;
    bool classes = false;  ///< Each bar is one class rather than a range.
    std::vector<Bar> bars;
    std::string lowLabel;
    std::string highLabel;
    std::string summary;  ///< "10 classes, 58 to 70 samples each"
};

}  // namespace loaderscope::inline datasets
