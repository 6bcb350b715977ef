#pragma once

#include "core/datasets/dataset.h"

namespace loaderscope::inline datasets {

/// The fields that must hold pictures or sounds: by the schema, by a WebDataset member's ending, or because most of the
/// first samples have one there. A field's name says nothing.
class DeclaredMedia {
public:
    DeclaredMedia(const Dataset& dataset, const std::stop_token& stop);

    /// Why one of the field's values is no picture or sound although it must be, if that is so. One in a format that
    /// is not decoded here passes.
    std::optional<Error> faultOf(const Field& field, ByteSpan value) const;

    /// As a part of a cache's key.
    std::string key() const;

private:
    std::optional<Medium> mediumDeclaredFor(const Field& field, ByteSpan value) const;

    DeclaredFields declared_;
};

}  // namespace loaderscope::inline datasets
