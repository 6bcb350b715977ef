#pragma once

#include "core/datasets/formats/shard.h"

namespace loaderscope::inline datasets {

/// Whether the text ends like the name of a picture or a sound file, and is no URL.
bool isMediaPath(std::string_view text);

/// Makes a manifest of a table. Where a column holds the paths of pictures or sounds, and one of its first rows names a
/// file that exists, each sample also gets that file's content, as "COLUMN.bytes", or for a list "COLUMN.N.bytes".
/// Shards are alike, so only the first has notes.
std::unique_ptr<Shard> withListedMedia(std::unique_ptr<Shard> table, std::filesystem::path tableFile, bool isFirst);

}  // namespace loaderscope::inline datasets
