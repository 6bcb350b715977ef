#pragma once

#include "core/datasets/dataset.h"

#include <set>

namespace loaderscope::inline datasets {

/// The fields that must hold pictures: by the schema, by a WebDataset member's ending, or because most of the first
/// samples have one there. A field's name says nothing.
class DeclaredPictures {
public:
    DeclaredPictures(const Dataset& dataset, const std::stop_token& stop);

    /// Why the field's value is no picture although it must be, if that is so. A picture in a format that is not
    /// decoded here passes.
    std::optional<Error> faultOf(const Field& field) const;

private:
    std::set<std::string, std::less<>> fields_;
    bool hasEndings_;
};

}  // namespace loaderscope::inline datasets
