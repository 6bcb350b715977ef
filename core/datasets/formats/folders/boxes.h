#pragma once

#include "core/datasets/sample.h"

#include <array>

namespace loaderscope::inline datasets {

/// A picture's objects, as torchvision's detectors take them.
class Boxes {
public:
    static constexpr const char* fieldName = "boxes";

    /// Left, top, right and bottom, in pixels.
    void add(const std::array<double, 4>& corners, std::int64_t label) {
        for (const double corner : corners) corners_.push_back(static_cast<float>(corner));
        labels_.push_back(label);
    }

    void addTo(std::vector<Field>& fields) const {
        fields.push_back(numberField(fieldName, {std::ssize(labels_), 4}, corners_));
        fields.push_back(numberField("labels", {std::ssize(labels_)}, labels_));
    }

private:
    std::vector<float> corners_;
    std::vector<std::int64_t> labels_;
};

}  // namespace loaderscope::inline datasets
