#pragma once

#include "core/base/result.h"
#include "core/datasets/sample.h"

namespace loaderscope::inline datasets {

/// The fields of a tf.train.Example or SequenceExample, in name order.
Result<std::vector<Field>> decodeExample(ByteSpan message);

/// The fields of an OFRecord message, in name order.
Result<std::vector<Field>> decodeOfRecord(ByteSpan message);

/// Where the names and values lie in such a message, as far as it parses.
std::vector<StoredRange> labelExample(ByteSpan message);
std::vector<StoredRange> labelOfRecord(ByteSpan message);

}  // namespace loaderscope::inline datasets
