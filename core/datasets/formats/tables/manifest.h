#pragma once

#include "core/datasets/formats/shard.h"

namespace loaderscope::inline datasets {

/// Whether the text ends like a picture file's name, and is no URL.
bool isPicturePath(std::string_view text);

/// Makes a manifest of a table. Where a column holds the paths of pictures, and one of its first rows names a file that
/// exists, each sample also gets that file's content, as "COLUMN.bytes".
std::unique_ptr<Shard> withListedPictures(std::unique_ptr<Shard> table, std::filesystem::path tableFile);

}  // namespace loaderscope::inline datasets
