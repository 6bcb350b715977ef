#pragma once

#include "core/base/result.h"
#include "core/datasets/sample.h"

#include <filesystem>

namespace loaderscope::inline datasets {

/// A tf.train.Example. It holds only lists of bytes, float32 and int64, so shapes are lost and other types refused.
Result<Bytes> encodeExample(const std::vector<Field>& fields);

/// Appends one record, with its length and checksums, to the bytes of a file.
void appendTfRecord(Bytes& file, ByteSpan payload);

/// Writes an Example for each sample, atomically.
Result<void> writeTfRecordFile(const std::filesystem::path& path, const std::vector<std::vector<Field>>& samples);

}  // namespace loaderscope::inline datasets
