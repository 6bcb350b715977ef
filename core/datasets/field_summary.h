#pragma once

#include "core/datasets/sample.h"

namespace loaderscope::inline datasets {

/// In hexadecimal, of the field's data. In a list of strings, each is preceded by its length as a little-endian uint64.
std::string sha256Of(const Field& field);

/// The first values on one line: 3, [0.5, 1, … 998 more], "a caption", JPEG 490×375×3 or ff 00 12 …
std::string previewOf(const Field& field, std::size_t mostValues = 8);
/// One element, to six digits if it is not an integer.
std::string previewOfNumber(DType dtype, const std::byte* element);

/// Whether it has the structure of UTF-8, and no control characters but white space.
bool readsAsText(std::string_view bytes);
/// Likewise, but a string may have control characters, and bytes may have a few.
bool showsAsText(DType dtype, std::string_view bytes);

}  // namespace loaderscope::inline datasets
