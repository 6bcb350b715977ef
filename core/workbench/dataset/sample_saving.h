#pragma once

#include "core/datasets/dataset.h"

namespace loaderscope::inline workbench {

struct SaveRequest {
    enum class Part {
        Sample,  ///< All its fields, as an npz file.
        Field,   ///< Numbers as an npy file; a picture, text or other bytes as they are stored.
        Record,  ///< Its stored bytes, framing included. This works on a damaged sample too.
    };

    std::uint64_t sample = 0;
    Part part = Part::Sample;
    std::string field;
    std::filesystem::path path;
};

/// Writes atomically, and never over a file of the dataset or into its folder.
Result<void> saveSample(const Dataset& dataset, const SaveRequest& request);

/// Of the file that a field is saved as: "jpg", "npy", "txt"…
std::string_view fileSuffixFor(const Field& field);

}  // namespace loaderscope::inline workbench
