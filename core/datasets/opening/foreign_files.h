#pragma once

#include "core/base/bytes.h"
#include "core/base/result.h"

#include <filesystem>

namespace loaderscope::inline datasets {

/// As much of a file's start as telling formats apart takes.
Result<Bytes> readHead(const std::filesystem::path& path);
/// Likewise, but of a compressed file enough for inflateHead() to give something.
Result<Bytes> readHeadToDetect(const std::filesystem::path& path);

/// Such a file describes a dataset or indexes it, and holds no samples.
bool isAboutDataset(std::string_view fileName);

/// Whether it starts like a picture or sound of a format that has no decoder here.
bool isUndecodedMedia(ByteSpan head);

/// What a file is, if it is something that failed downloads leave in the place of data: nothing at all, a Git LFS
/// pointer or a web page.
std::optional<Error> explainPlaceholder(ByteSpan head);

/// What a file is, if it is a placeholder or of a well-known format that is no supported dataset.
std::optional<Error> explainForeignFile(ByteSpan head);

/// A fix that lists the supported formats.
std::string openSupportedFormat();

}  // namespace loaderscope::inline datasets
