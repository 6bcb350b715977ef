#pragma once

#include "core/views/batches/batch_detail.h"
#include "core/workbench/dataset/picture.h"

namespace loaderscope::inline workbench {

/// A recorded program's sample after each of its transforms.
struct StagePictures {
    struct Stage {
        std::string name;
        Picture picture;     ///< Empty where only its ranges were recorded.
        std::string type;    ///< "uint8 3×224×224"
        std::string range;   ///< "0 to 255"
        std::string remark;  ///< What is wrong there.
    };
    using Track = std::vector<Stage>;

    /// From the pictures that were `kept` of its batch, or else from the ranges that the recording has of it.
    static StagePictures of(const BatchDetail& batch, std::uint32_t slot, ByteSpan kept);

    std::uint32_t slot = 0;
    std::vector<Track> tracks;  ///< One for each of its pictures and masks.
    bool hasPictures = false;
};

}  // namespace loaderscope::inline workbench
