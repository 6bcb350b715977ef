#pragma once

#include "core/base/result.h"
#include "core/datasets/sample.h"

#include <filesystem>

/// What pictures and sounds have in common as the files and fields of a dataset.
namespace loaderscope::inline datasets {

enum class Medium { Picture, Sound };

/// "image" or "sound"
std::string_view nameOf(Medium medium);
/// "an image" or "a sound"
std::string_view oneOf(Medium medium);

/// By its ending.
std::optional<Medium> mediumOfName(std::string_view fileName);
/// By its signature, if there is a decoder for it.
std::optional<Medium> mediumOfContent(ByteSpan encoded);
std::optional<Medium> mediumOf(const Field& field);

/// What the elements of a list have in common: "images.#.bytes" for "images.2.bytes".
std::string columnOfField(std::string_view name);

/// Fails with the cause unless the bytes start as that medium does.
Result<void> requireMedium(ByteSpan encoded, Medium medium);
Result<Bytes> readMediaFile(const std::filesystem::path& path, Medium medium);

/// Decodes all of it. Anything that is no picture or sound passes.
Result<void> verifyMedia(ByteSpan encoded);

/// "JPEG 480×640×3" or "FLAC 1.25 s, 16,000 Hz, mono", if its header reads.
std::optional<std::string> describeMedia(ByteSpan encoded);

}  // namespace loaderscope::inline datasets
