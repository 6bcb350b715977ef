#pragma once

#include "core/datasets/sample.h"

namespace loaderscope::inline datasets {

/// The fields of a Caffe Datum or of Caffe2's TensorProtos. Nothing if the bytes are not laid out as either, and an
/// error if they are, but the sizes in them disagree.
std::optional<Result<std::vector<Field>>> decodeCaffeMessage(ByteSpan message);

}  // namespace loaderscope::inline datasets
