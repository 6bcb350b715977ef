#pragma once

#include "core/base/bytes.h"
#include "core/base/result.h"

#include <filesystem>

namespace loaderscope::inline datasets {

/// As much of a file's start as telling formats apart takes.
Result<Bytes> readHead(const std::filesystem::path& path);

/// What a file is, if it is something that failed downloads leave in the place of data: nothing at all, a Git LFS
/// pointer or a web page.
std::optional<Error> explainPlaceholder(ByteSpan head);

/// What a file is, if it is a placeholder or of a well-known format that is no supported dataset.
std::optional<Error> explainForeignFile(ByteSpan head);

/// A fix that lists the supported formats.
std::string openSupportedFormat();

}  // namespace loaderscope::inline datasets
